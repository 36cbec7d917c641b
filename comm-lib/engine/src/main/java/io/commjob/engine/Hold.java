package io.commjob.engine;

import io.commjob.channel.Errors;
import org.jspecify.annotations.Nullable;

/**
 * One rank's lease on another's region. While it lasts the region stays, so a transfer that passes the checks here
 * cannot be refused there. Its calls move side by side, but end in the order in which they were made.
 */
final class Hold {
    /** This bounds what one holder can make the target's sidecar keep. */
    private static final int MOST_STARTED = 8;

    final long id;
    final long handle;
    final Member member;
    /** In the group. */
    final int owner;

    /** Known once the owner has answered. */
    long bytes = -1;

    int typeCode;

    /** The first failure of a call that nobody waits for, kept for the next flush. */
    @Nullable
    Failure unreported;

    private final Parts parts;
    private final Chain<Call> queued = new Chain<>();
    private final Chain<Call> started = new Chain<>();
    private int startedCount;
    private boolean closed;
    private boolean released;
    private boolean detached;

    Hold(Parts parts, long id, long handle, Member member, int owner) {
        this.parts = parts;
        this.id = id;
        this.handle = handle;
        this.member = member;
        this.owner = owner;
    }

    int pod() {
        return member.context.jobPodOf(owner);
    }

    void checkOpen() throws Refusal {
        if (closed) {
            throw new Refusal(
                    Errors.CLOSED, "The region of rank " + member.context.jobRank(owner) + " has been revoked.");
        }
    }

    /** Takes a put, a get or a flush. */
    void submit(Call call) {
        queued.add(call);
        advance();
    }

    /** Takes no more transfers, and lets go of the region after those that it has. */
    void close() {
        closed = true;
        advance();
    }

    /** As {@link #close}, but at the holder's wish: no call may name it any more. */
    void detach() {
        detached = true;
        close();
    }

    boolean isAttached() {
        return bytes >= 0 && !detached;
    }

    void advance() {
        while (true) {
            Call oldest = started.first();
            if (oldest != null && oldest.run == null) {
                started.remove(oldest);
                startedCount--;
                end(oldest);
                continue;
            }
            Call next = startedCount < MOST_STARTED ? queued.poll() : null;
            if (next == null) {
                break;
            }
            started.add(next);
            startedCount++;
            if (next.resultBytes > 0) {
                parts.accesses.take().start(this, next);
            }
        }
        if (closed && !released && started.isEmpty()) {
            released = true;
            Frame frame = parts.links.compose(Frame.Type.RELEASE, member.context.id, id);
            frame.value = handle;
            parts.links.send(pod(), frame);
        }
        if (detached && started.isEmpty()) {
            member.context.holds.forget(this);
        }
    }

    @Nullable
    Call unfinished() {
        return started.first();
    }

    /** A call that has a run fails with that run. */
    void failAll(Failure cause) {
        for (Call call = started.poll(); call != null; call = started.poll()) {
            if (call.run == null) {
                call.fail(cause);
            }
        }
        for (Call call = queued.poll(); call != null; call = queued.poll()) {
            call.fail(cause);
        }
    }

    private void end(Call call) {
        Failure earlier = unreported;
        if (call.operation == Operation.FLUSH && earlier != null) {
            unreported = null;
            call.fail(earlier);
        } else if (call.tag >= 0) {
            call.input.clear();
            call.signature.clear();
            parts.pointToPoint.send(call);
        } else {
            call.succeed();
        }
    }
}
