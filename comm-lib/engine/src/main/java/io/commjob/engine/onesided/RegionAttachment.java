package io.commjob.engine.onesided;

import io.commjob.channel.Errors;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.Operation;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.FrameType;
import org.jspecify.annotations.Nullable;

/**
 * One rank's attachment to another's region. The region exists for as long as the attachment does, so the target cannot
 * refuse a transfer that has passed the checks here. Its calls run concurrently, but end in the order of submission.
 */
final class RegionAttachment {
    /** Limits the state that one attachment can cause at the target's sidecar. */
    private static final int MAX_STARTED = 8;

    final long id;
    final long handle;
    final Member member;

    /** The group's rank that has exposed the region. */
    final int owner;

    /** The attach call until the owner has answered. After that, the calls that have had their turn. */
    final IntrusiveQueue<Call> started = new IntrusiveQueue<>();

    /** Known once the owner has answered. */
    long bytes = -1;

    int typeCode;

    /** The first failure of a call that nobody waits for, kept for the next flush. */
    @Nullable Failure unreported;

    private final AttachmentTable table;
    private final IntrusiveQueue<Call> queued = new IntrusiveQueue<>();
    private int startedCount;
    private boolean closed;
    private boolean detachSent;
    private boolean detached;

    RegionAttachment(AttachmentTable table, long id, long handle, Member member, int owner) {
        this.table = table;
        this.id = id;
        this.handle = handle;
        this.member = member;
        this.owner = owner;
    }

    int pod() {
        return member.communicator.jobPodOf(owner);
    }

    /** The region itself, if its owner is in this pod. */
    Region localRegion() {
        return table.regions.get(handle);
    }

    void checkOpen() throws Refusal {
        if (closed) {
            throw new Refusal(
                    Errors.CLOSED, "The region of rank " + member.communicator.jobRank(owner) + " has been revoked.");
        }
    }

    /** Takes a put, a get or a flush. */
    void submit(Call call) {
        queued.add(call);
        advance();
    }

    /** Refuses new transfers, and tells the region's pod once the pending ones have ended. */
    void close() {
        closed = true;
        advance();
    }

    /** Closes it at its own rank's request. No call may name it after this. */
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
            if (oldest != null && oldest.pipeline == null) {
                started.remove(oldest);
                startedCount--;
                end(oldest);
                continue;
            }
            Call next = startedCount < MAX_STARTED ? queued.poll() : null;
            if (next == null) {
                break;
            }
            started.add(next);
            startedCount++;
            if (next.resultBytes > 0) {
                table.resources.pool.acquire().start(this, next);
            }
        }
        if (closed && !detachSent && started.isEmpty()) {
            detachSent = true;
            table.send(FrameType.DETACH, this);
        }
        if (detached && started.isEmpty()) {
            table.remove(this);
        }
    }

    /** Leaves out the calls that have a pipeline, which fails them itself. */
    void failAll(Failure cause) {
        for (Call call = started.poll(); call != null; call = started.poll()) {
            if (call.pipeline == null) {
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
            table.resources.notifier.accept(call);
        } else {
            call.succeed();
        }
    }
}
