package io.commjob.engine;

import io.commjob.channel.CallLog;
import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Limits;
import io.commjob.channel.Reply;
import io.commjob.channel.Submission;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.CallTable;
import io.commjob.engine.call.Member;
import io.commjob.engine.channel.CallLogReader;
import io.commjob.engine.channel.ClientSession;
import io.commjob.engine.channel.Descriptor;
import io.commjob.engine.channel.MailboxFile;
import io.commjob.engine.onesided.OneSidedResources;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.collections.Int2ObjectHashMap;

/** Serves one session's submissions. A bad one gets an error as its reply, and the session goes on. */
final class Dispatcher implements ClientSession.Handler {

    /** One of the session's communicators. */
    private record Joined(Member member, CommunicatorRouter router) {}

    private final ClientSession session;
    private final CallTable calls;
    private final CommunicatorTable communicators;
    private final OneSidedResources oneSided;

    /** The session's communicators, by the handle that the client knows. */
    private final Int2ObjectHashMap<Joined> byHandle = new Int2ObjectHashMap<>();

    private final Consumer<Fields> onLogEntry = this::onLogEntry;
    private final CallLogReader.TotalsListener onLogTotals = this::onLogTotals;
    private int lastHandle;

    Dispatcher(ClientSession session, CallTable calls, CommunicatorTable communicators, OneSidedResources oneSided) {
        this.session = session;
        this.calls = calls;
        this.communicators = communicators;
        this.oneSided = oneSided;
    }

    @Override
    public void onSubmission(Descriptor descriptor) {
        // First, so that the trace has the calls in the order in which they were made.
        session.callLog.readEntries(onLogEntry);
        int request = descriptor.request();
        if (descriptor.type == Submission.COPIED) {
            if (!session.copies.acknowledge(descriptor.value(), !descriptor.has(Submission.FLAG_FAILED))) {
                session.terminate("it acknowledged a copy that nobody asked for");
            }
        } else if (descriptor.type == Submission.CANCEL) {
            Call call = calls.find(session, request);
            if (call != null) {
                communicators.get(call.member.communicator.id).messages.cancel(call);
            }
        } else if (request < 0 || request >= Limits.MAX_REQUESTS || calls.find(session, request) != null) {
            session.terminate("request number " + request + " is out of range or in use");
        } else if (session.replies.backlog() > 2 * Limits.MAX_REQUESTS) {
            session.terminate("it does not read its replies");
        } else {
            try {
                serve(descriptor, request);
            } catch (Refusal refusal) {
                session.replies.refuse(request, refusal.failure);
            }
        }
    }

    @Override
    public void readCallLog() {
        session.callLog.readEntries(onLogEntry);
        session.callLog.readTotals(onLogTotals);
    }

    @Override
    public void leaveCommunicators(String how) {
        readCallLog();
        List.copyOf(byHandle.values()).forEach(joined -> communicators.leave(joined.member, how));
        byHandle.clear();
    }

    @Override
    public void onBuffersFreed() {
        oneSided.revokeFreedRegions(session.rank);
    }

    private void onLogEntry(Fields entry) {
        Joined joined = byHandle.get(entry.getInt(CallLog.COMMUNICATOR_AT));
        if (joined != null) {
            calls.recordLogged(joined.member, entry);
        }
    }

    private void onLogTotals(int kind, Fields growth) {
        calls.countLogged(session.rank, kind, growth);
    }

    private void serve(Descriptor descriptor, int request) throws Refusal {
        if (descriptor.malformed) {
            throw Refusal.invalid("The data attached to the call is malformed, or longer than 2 MiB.");
        }
        if (session.closed) {
            throw new Refusal(Errors.CLOSED, "The session has been closed.");
        }
        switch (descriptor.type) {
            case Submission.COLLECTIVE, Submission.SEND, Submission.RECEIVE, Submission.PROBE -> startCall(descriptor);
            case Submission.ATTACH, Submission.DETACH, Submission.REVOKE -> startCall(descriptor);
            case Submission.PUT, Submission.GET, Submission.FLUSH -> startCall(descriptor);
            case Submission.CREATE -> create(descriptor, request);
            case Submission.ALLOCATE -> session.allocate(request, descriptor.value());
            default -> session.replies.done(request, serveLocally(descriptor));
        }
    }

    private void startCall(Descriptor descriptor) throws Refusal {
        Joined joined = find(descriptor);
        Call call = calls.begin(session, joined.member, descriptor);
        try {
            joined.router.readArguments(call, descriptor);
        } catch (Refusal refusal) {
            call.release();
            // If the communicator has failed, that is the real cause, such as of a quarantined buffer.
            Failure cause = joined.member.communicator.failure;
            throw cause == null ? refusal : new Refusal(cause);
        }
        calls.accept(call);
        joined.router.submit(call, descriptor);
    }

    private void create(Descriptor descriptor, int request) throws Refusal {
        Member parent = descriptor.communicator() == Submission.NO_PARENT ? null : find(descriptor).member;
        Member member = communicators.join(descriptor, session.rank, parent);
        byHandle.put(++lastHandle, new Joined(member, communicators.get(member.communicator.id)));
        if (!session.usesMailboxes()) {
            // The other members would wait there for this one in every call.
            member.communicator.closeMailboxesForGood();
        }
        Fields reply = session.replies.draft(request);
        reply.setLong(Reply.VALUE_AT, lastHandle);
        MailboxFile mailboxes = member.communicator.mailboxes;
        if (mailboxes != null) {
            reply.setInt(Reply.SOURCE_AT, mailboxes.id);
            reply.setInt(Reply.TAG_AT, mailboxes.capacity);
        }
        session.replies.post(Reply.DONE, null);
    }

    /** Serves a request that involves no other rank, and returns the value of its reply. */
    private long serveLocally(Descriptor descriptor) throws Refusal {
        switch (descriptor.type) {
            case Submission.EXPOSE -> {
                Joined joined = find(descriptor);
                return joined.router.regions.expose(session, joined.member, descriptor);
            }
            case Submission.FREE -> session.free(descriptor.value());
            case Submission.RELEASE -> {
                communicators.leave(find(descriptor).member, "has closed the communicator");
                byHandle.remove(descriptor.communicator());
            }
            case Submission.CLOSE -> {
                session.closed = true;
                session.releaseAll("has closed its session");
            }
            case Submission.PING -> {}
            default -> throw Refusal.invalid("This sidecar knows no request of type " + descriptor.type + ".");
        }
        return 0;
    }

    private Joined find(Descriptor descriptor) throws Refusal {
        Joined joined = byHandle.get(descriptor.communicator());
        if (joined == null) {
            throw new Refusal(Errors.CLOSED, "The communicator has been closed, or is not of this session.");
        }
        joined.member.communicator.countMailboxCalls(joined.member);
        return joined;
    }
}
