package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import io.commjob.channel.Reply;
import io.commjob.channel.RingReader;
import io.commjob.channel.Submission;
import io.commjob.engine.memory.Lease;
import io.commjob.engine.memory.RankArena;
import java.util.Objects;

/** Reads submissions and hands each to its owner. A bad one gets an error, and the session goes on. */
final class Dispatcher {
    private static final int BATCH = 32;

    /** Each is a mapping in the client, of which Linux allows 65,530 by default. */
    private static final int LEASES_LIMIT = 50_000;

    private final Parts parts;
    private final Descriptor descriptor = new Descriptor();

    Dispatcher(Parts parts) {
        this.parts = parts;
    }

    int poll(ClientSession session) {
        RingReader ring = session.submissions;
        long before = ring.consumed();
        for (int i = 0; i < BATCH && ring.peek(); i++) {
            descriptor.take(ring);
            serve(session);
        }
        return (int) (ring.consumed() - before);
    }

    private void serve(ClientSession session) {
        int request = descriptor.request();
        if (descriptor.type == Submission.COPIED) {
            if (!session.copies.acknowledge(descriptor.value(), !descriptor.has(Submission.FLAG_FAILED))) {
                expel(session, "it acknowledged a copy that nobody asked for");
            }
        } else if (descriptor.type == Submission.CANCEL) {
            Call call = session.call(request);
            if (call != null) {
                parts.pointToPoint.cancel(call);
            }
        } else if (request < 0 || request >= Limits.MAX_REQUESTS || session.call(request) != null) {
            expel(session, "request number " + request + " is out of range or in use");
        } else if (session.replies.waiting() > 2 * Limits.MAX_REQUESTS) {
            expel(session, "it does not read its replies");
        } else {
            try {
                answer(session, request);
            } catch (Refusal refusal) {
                session.replies.refuse(request, refusal.failure);
            }
        }
    }

    private void answer(ClientSession session, int request) throws Refusal {
        if (descriptor.damaged) {
            throw Refusal.invalid("The data attached to the call is malformed, or longer than 2 MiB.");
        }
        if (session.saidGoodbye) {
            throw new Refusal(Errors.CLOSED, "The session has been closed.");
        }
        switch (descriptor.type) {
            case Submission.COLLECTIVE, Submission.SEND, Submission.RECEIVE, Submission.PROBE -> communicate(session);
            case Submission.ATTACH,
                    Submission.PUT,
                    Submission.GET,
                    Submission.FLUSH,
                    Submission.DETACH,
                    Submission.REVOKE -> communicate(session);
            case Submission.EXPOSE -> {
                Member owner = member(session);
                session.replies.done(request, owner.context.regions.expose(session, owner, descriptor));
            }
            case Submission.ALLOCATE -> allocate(session, request);
            case Submission.CREATE -> session.replies.done(request, create(session));
            default -> {
                tidy(session);
                session.replies.done(request, 0);
            }
        }
    }

    private void communicate(ClientSession session) throws Refusal {
        Member member = member(session);
        Call call = parts.calls.take();
        call.begin(session, member, descriptor);
        try {
            switch (descriptor.type) {
                case Submission.COLLECTIVE -> CollectiveArguments.bind(call, descriptor);
                case Submission.SEND, Submission.RECEIVE, Submission.PROBE -> MessageArguments.bind(call, descriptor);
                default -> RegionArguments.bind(call, descriptor);
            }
        } catch (Refusal refusal) {
            call.release();
            // A failed communicator is the deeper cause: of a quarantined buffer, for one.
            throw member.context.failure == null ? refusal : new Refusal(member.context.failure);
        }
        call.accept();
        Context context = member.context;
        if (context.failure != null) {
            call.fail(context.failure);
            return;
        }
        switch (descriptor.type) {
            case Submission.COLLECTIVE -> context.collectives.submit(call);
            case Submission.SEND -> parts.pointToPoint.send(call);
            case Submission.RECEIVE, Submission.PROBE ->
                parts.pointToPoint.receive(call, descriptor.has(Submission.FLAG_NO_WAIT));
            case Submission.ATTACH -> context.holds.attach(call, descriptor.value());
            case Submission.REVOKE -> context.regions.revoke(call, descriptor.value());
            default -> context.holds.submit(call, descriptor.value(), descriptor.type == Submission.DETACH);
        }
    }

    private void allocate(ClientSession session, int request) throws Refusal {
        RankArena arena = session.rank.arena;
        long bytes = descriptor.value();
        if (bytes < 0) {
            throw Refusal.invalid("A buffer cannot have " + bytes + " bytes.");
        }
        if (arena.leases() >= LEASES_LIMIT) {
            throw new Refusal(
                    Errors.LIMIT, "This rank has " + LEASES_LIMIT + " buffers, which is the limit: use slices.");
        }
        long number = arena.lease(bytes);
        if (number == RankArena.NO_ROOM) {
            throw new Refusal(
                    Errors.OUT_OF_MEMORY,
                    "The arena of rank " + session.rank.rank + " has no room for " + bytes + " bytes ("
                            + arena.usedBytes()
                            + " of its " + arena.capacityBytes() + " are in use, and the largest free range has "
                            + arena.largestFreeBytes() + "): raise sharedMemory, or use ordinary memory.");
        }
        session.leases.add(number);
        Lease lease = Objects.requireNonNull(arena.find(number));
        Replies.Draft reply = session.replies.draft(Reply.DONE, request);
        reply.value = number;
        reply.offset = lease.address() - arena.address();
        session.replies.post();
    }

    private int create(ClientSession session) throws Refusal {
        if (parts.aborted != null) {
            throw new Refusal(parts.aborted);
        }
        parts.contexts.checkRoom();
        Member parent = descriptor.communicator() == Submission.NO_PARENT ? null : member(session);
        Member member = parts.contexts.join(Identity.of(descriptor, session.rank, parent, parts.job), session.rank);
        session.communicators.put(++session.lastHandle, member);
        return session.lastHandle;
    }

    private void tidy(ClientSession session) throws Refusal {
        switch (descriptor.type) {
            case Submission.FREE -> {
                if (!session.leases.remove(descriptor.value())) {
                    throw new Refusal(Errors.CLOSED, "The buffer has been closed, or is not of this session.");
                }
                session.rank.arena.end(descriptor.value());
                session.rank.recallFreedRegions();
            }
            case Submission.RELEASE -> {
                Member member = member(session);
                session.communicators.remove(descriptor.communicator());
                member.context.leave(member, "has closed the communicator");
            }
            case Submission.CLOSE -> {
                session.saidGoodbye = true;
                session.freeAll("has closed its session");
            }
            case Submission.PING -> {}
            default -> throw Refusal.invalid("This sidecar knows no request of type " + descriptor.type + ".");
        }
    }

    private Member member(ClientSession session) throws Refusal {
        Member member = session.communicators.get(descriptor.communicator());
        if (member == null) {
            throw new Refusal(Errors.CLOSED, "The communicator has been closed, or is not of this session.");
        }
        return member;
    }

    /** For a client that breaks the protocol, so that no reply could be understood. */
    private static void expel(ClientSession session, String why) {
        session.leaveLastWords(new Failure(Errors.ABORTED, "The sidecar has ended this session: " + why + "."));
        session.replies.shut();
        session.socket.hangUp();
    }
}
