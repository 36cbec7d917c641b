package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.api.Transport;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.call.CallTable;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.FlightRecorder;
import io.commjob.engine.channel.AttemptFiles;
import io.commjob.engine.channel.ChannelAcceptor;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.channel.MailboxFiles;
import io.commjob.engine.channel.SessionTable;
import io.commjob.engine.collective.CollectiveMonitor;
import io.commjob.engine.collective.CollectiveQueue;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import io.commjob.engine.memory.FramePool;
import io.commjob.engine.memory.SlicePool;
import io.commjob.engine.message.PointToPoint;
import io.commjob.engine.onesided.OneSidedResources;
import io.commjob.engine.pipeline.PipelineTable;
import io.commjob.engine.system.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A started engine. It builds the layers, runs their two threads, and passes other threads' commands to the loop. */
final class EngineRunner {
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

    private final Transport transport;
    private final ChannelAcceptor acceptor;
    private final EngineListener listener;
    private final List<LocalRank> ranks;
    private final Job job;
    private final FramePool frameMemory;
    private final SlicePool sliceMemory;
    private final LinkFailureHandler linkFailures;
    private final Links links;
    private final CallTable calls;
    private final PipelineTable pipelines;
    private final MailboxFiles mailboxes;
    private final CommunicatorTable communicators;
    private final SessionTable sessions;
    private final EventLoop loop;
    private final Thread loopThread;
    private final Thread acceptorThread;
    private volatile EngineSnapshot lastSnapshot = Snapshots.EMPTY;
    private volatile boolean ended;
    private volatile boolean workersEnded;

    EngineRunner(
            EngineConfig config,
            Membership membership,
            AttemptFiles files,
            AlgorithmTable algorithms,
            Transport transport,
            ChannelAcceptor acceptor,
            EngineListener listener) {
        ranks = files.ranks;
        this.transport = transport;
        this.acceptor = acceptor;
        this.listener = listener;
        job = new Job(membership);
        frameMemory = new FramePool(transport);
        sliceMemory = new SlicePool(config.ranks());
        LoopClock clock = new LoopClock();
        linkFailures = new LinkFailureHandler(job, listener, config.frozenAfter());
        links = new Links(transport, frameMemory, membership, this::onFrame, linkFailures);
        calls = new CallTable(config, clock, listener);
        pipelines = new PipelineTable(job, clock, links, sliceMemory, config.cores(), transport::wakeUp);
        PointToPoint messages = new PointToPoint(links, pipelines, clock);
        OneSidedResources oneSided = new OneSidedResources(pipelines, calls, messages::send);
        mailboxes = new MailboxFiles(config);
        communicators = new CommunicatorTable(job, calls, mailboxes, id -> {
            Communicator communicator = new Communicator(id, job, ranks, links);
            CollectiveQueue queue = new CollectiveQueue(communicator, clock, pipelines, algorithms);
            CollectiveMonitor monitor = new CollectiveMonitor(communicator, queue, clock, calls);
            return new CommunicatorRouter(communicator, queue, monitor, messages, oneSided, pipelines);
        });
        sessions = new SessionTable(
                config, job, ranks, listener, client -> new Dispatcher(client, calls, communicators, oneSided));
        loop = new EventLoop(clock, transport, files.doorbell, sessions, pipelines, links, this::tick);
        loopThread = Thread.ofPlatform().name("commjob-engine").daemon().unstarted(this::runLoop);
        acceptorThread = Thread.ofPlatform()
                .name("commjob-acceptor")
                .daemon()
                .uncaughtExceptionHandler((_, fault) -> listener.crashed(fault))
                .unstarted(() -> acceptor.run(sessions, this::execute, transport::wakeUp));
    }

    void start(Consumer<Transport.PeerListener> connect) {
        connect.accept(linkFailures);
        sliceMemory.registerWith(transport);
        ranks.forEach(rank -> rank.arena.registerWith(transport));
        loopThread.start();
        acceptorThread.start();
    }

    void rankExited(int rank, String how) {
        // Looked up here, so that a wrong rank fails the caller and not the loop.
        LocalRank local = ranks.get(job.localIndex(rank));
        execute(() -> sessions.onRankExit(local, how));
    }

    void abort(String reason) {
        execute(() -> communicators.abort(reason));
    }

    boolean hasSeenCall() {
        return calls.hasSeenCall();
    }

    EngineSnapshot snapshot() {
        return ended ? lastSnapshot : query(this::takeSnapshot).orElse(lastSnapshot);
    }

    List<RecordedCall> recentCalls(int rank) {
        FlightRecorder recorder = calls.recorder(rank);
        return ended
                ? recorder.recent()
                : query(() -> {
                            sessions.readCallLogs();
                            return recorder.recent();
                        })
                        .orElse(List.of());
    }

    /** Returns whether the loop has ended. Only then may its memory be unmapped. */
    boolean stop() {
        if (loopThread.getState() == Thread.State.NEW) {
            transport.close();
            frameMemory.close();
            sliceMemory.close();
            return true;
        }
        abort("The sidecar of " + job.describePod(job.self) + " has ended the attempt.");
        loop.stop();
        return Threads.join(loopThread, STOP_TIMEOUT) && workersEnded;
    }

    private void onFrame(Frame frame) {
        if (frame.type == FrameType.TURN_REQUEST || frame.type == FrameType.TURN) {
            pipelines.turns.onFrame(frame);
        } else {
            communicators.get(frame.communicator).onFrame(frame);
        }
    }

    private boolean tick() {
        // A stall report names the missing rank's last call.
        sessions.readCallLogs();
        linkFailures.tick(communicators);
        boolean waits = communicators.tick();
        return calls.tick() || waits;
    }

    private void runLoop() {
        try {
            loop.run();
            takeSnapshot();
        } catch (RuntimeException | Error fault) {
            job.abortCause = new Failure(
                    Errors.ABORTED,
                    "The sidecar of " + job.describePod(job.self) + " met a fault of its own: " + fault);
            listener.crashed(fault);
        } finally {
            ended = true;
            workersEnded = pipelines.close();
            transport.close();
            if (workersEnded) {
                mailboxes.close();
                sessions.close(Objects.requireNonNull(job.abortCause));
                frameMemory.close();
                sliceMemory.close();
            }
            acceptor.stop();
            if (Threads.join(acceptorThread, STOP_TIMEOUT)) {
                acceptor.close();
            }
        }
    }

    private EngineSnapshot takeSnapshot() {
        sessions.readCallLogs();
        lastSnapshot = new Snapshots(calls, communicators)
                .take(ranks, transport.lanes(), links.traffic(), pipelines.load(loop.busyNs()));
        return lastSnapshot;
    }

    private void execute(Runnable command) {
        if (!ended) {
            loop.execute(command);
        }
    }

    /** Computes a value on the loop's thread. The result is empty if the loop does not answer within a second. */
    private <T> Optional<T> query(Supplier<T> question) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        execute(() -> answer.complete(question.get()));
        try {
            return Optional.of(answer.get(1, TimeUnit.SECONDS));
        } catch (ExecutionException | TimeoutException e) {
            return Optional.empty();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
    }
}
