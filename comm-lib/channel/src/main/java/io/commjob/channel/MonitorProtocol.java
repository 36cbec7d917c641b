package io.commjob.channel;

/**
 * The lines of UTF-8 that a rank's monitor thread sends its sidecar, and the bytes that ask for them.
 *
 * <pre>
 * rank N                  the first line: the rank in the job that this process may be
 * joined                  it is that rank: it has opened a session, or begun to join a world
 * framework NAME          it has imported a training framework
 * alone                   that framework runs with one process, whatever world there is
 * world N                 it has joined a world of N ranks
 * nccl NAME RDMA PORT     NCCL's network or "unknown"; 1 if there is an RDMA device; the port of NCCL's RAS service
 * Thread ...              begins a thread's stack; the main thread comes last
 *   File "F", line L in G a frame, the innermost first, as Python's faulthandler writes it
 * busy                    the answer could not be made, because another thread holds Python's GIL
 * end                     ends an answer
 * last                    ends a stack that nobody has asked for: the one at which the process dies
 * </pre>
 */
public final class MonitorProtocol {
    /** Asks the rank to bring its {@link RankRecord} up to date. */
    public static final int ASK_CALLS = 'c';

    /** Asks for that, and for its stack. */
    public static final int ASK_STACK = 's';

    /** Users set this to false on the app, so that no monitor thread starts. */
    public static final String ENABLED = "COMMJOB_MONITOR";

    private MonitorProtocol() {}
}
