package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Submission;
import io.commjob.engine.system.Native;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Matches sends with receives, at the receiver's pod and in the order of arrival. A small message travels at once while
 * credit lasts. Any other is only offered, and its bytes move after the match, as a {@link TransferRun}.
 */
final class PointToPoint {
    private static final int UNMATCHED_OFFERS_LIMIT = 100_000;
    private static final Failure CANCELLED = new Failure(Errors.CANCELLED, "The receive was cancelled.");

    private final Parts parts;
    private final Long2ObjectHashMap<Call> offers = new Long2ObjectHashMap<>();

    private final Pool<TransferRun> runs;

    private int unmatchedOffers;

    PointToPoint(Parts parts) {
        this.parts = parts;
        runs = new Pool<>(64, () -> new TransferRun(parts));
    }

    void send(Call call) {
        Context context = call.member.context;
        Failure hopeless = context.messageWatch.hopeless(call);
        if (hopeless != null) {
            call.fail(hopeless);
            return;
        }
        int pod = context.jobPodOf(call.peer);
        boolean eager = !call.input.isStreamed() && parts.links.takeCredit(pod, call.input.bytes);
        call.sequence = parts.transfers.newId();
        Frame frame = parts.links.compose(eager ? Frame.Type.MESSAGE : Frame.Type.OFFER, context.id, call.sequence);
        frame.signature.set(call.signature);
        frame.source = call.member.rank;
        frame.destination = call.peer;
        frame.tag = call.tag;
        if (eager) {
            parts.links.send(pod, frame, call.input.address, (int) call.input.bytes);
            call.succeed();
        } else {
            offers.put(call.sequence, call);
            call.member.offers.add(call);
            parts.links.send(pod, frame);
        }
    }

    /** Also probes. */
    void receive(Call call, boolean noWait) {
        Member member = call.member;
        for (Frame message = member.messages.first(); message != null; message = message.next) {
            if (fits(call, message)) {
                if (call.operation == Operation.PROBE) {
                    describeTo(call, message);
                    call.succeed();
                } else {
                    unqueue(member, message);
                    match(call, message);
                    parts.links.release(message);
                }
                return;
            }
        }
        Failure hopeless = member.context.messageWatch.hopeless(call);
        if (noWait && call.operation == Operation.PROBE) {
            call.peer = -1;
            call.succeed();
        } else if (hopeless != null) {
            call.fail(hopeless);
        } else {
            call.unmatched = true;
            member.receives.add(call);
        }
    }

    void cancel(Call call) {
        if (call.unmatched) {
            withdraw(call, CANCELLED);
        }
    }

    /** Fails a receive or an offer that has no match. */
    void withdraw(Call call, Failure cause) {
        if (call.unmatched) {
            call.member.receives.remove(call);
        } else {
            takeOffer(call.sequence);
        }
        call.fail(cause);
    }

    void onFrame(Context context, Frame frame) {
        switch (frame.type) {
            case MESSAGE, OFFER -> arrive(context.member(frame.destination), frame);
            case ACCEPT -> {
                Call send = takeOffer(frame.sequence);
                if (send != null) {
                    start(frame.sequence, send, null, frame.pod);
                }
            }
            case REJECT -> {
                Call send = offers.get(frame.sequence);
                if (send != null) {
                    withdraw(send, frame.failure());
                }
            }
            default -> throw new IllegalStateException("A frame of type " + frame.type + " is no message.");
        }
    }

    void onLeave(Member member) {
        dropUnmatched(member, CANCELLED);
    }

    void failAll(Member member, Failure cause) {
        dropUnmatched(member, cause);
        for (Call send = member.offers.first(); send != null; send = member.offers.first()) {
            int pod = member.context.jobPodOf(send.peer);
            withdraw(send, cause);
            member.context.tell(pod, cause);
        }
    }

    void onTransferOver(TransferRun transfer, boolean reusable) {
        parts.transfers.remove(transfer.sequence);
        if (reusable) {
            runs.giveBack(transfer);
        }
    }

    private void arrive(Member member, Frame message) {
        Call call = member.receives.first();
        while (call != null) {
            Call next = call.next;
            if (fits(call, message)) {
                member.receives.remove(call);
                call.unmatched = false;
                if (call.operation == Operation.RECEIVE) {
                    match(call, message);
                    return;
                }
                describeTo(call, message);
                call.succeed();
            }
            call = next;
        }
        if (message.type == Frame.Type.OFFER && unmatchedOffers >= UNMATCHED_OFFERS_LIMIT) {
            reject(
                    message,
                    new Failure(
                            Errors.LIMIT,
                            UNMATCHED_OFFERS_LIMIT + " messages wait for their receives at "
                                    + parts.job.describePod(parts.job.self) + ", which is the limit."));
        } else if (member.left == null) {
            unmatchedOffers += message.type == Frame.Type.OFFER ? 1 : 0;
            member.messages.add(parts.links.keep(message));
        }
    }

    private void match(Call receive, Frame message) {
        Failure misfit = misfit(receive, message);
        describeTo(receive, message);
        if (misfit != null) {
            reject(message, misfit);
            receive.fail(misfit);
        } else if (message.type == Frame.Type.OFFER && message.pod != parts.job.self) {
            parts.links.send(message.pod, parts.links.compose(Frame.Type.ACCEPT, message.context, message.sequence));
            start(message.sequence, null, receive, message.pod);
        } else if (message.type == Frame.Type.OFFER) {
            start(message.sequence, takeOffer(message.sequence), receive, message.pod);
        } else if (receive.output.isStreamed()) {
            runs.take().startDelivery(receive, parts.links.keep(message));
        } else {
            Native.copy(receive.output.address, message.payload, message.payloadBytes);
            receive.succeed();
        }
    }

    private void start(long id, @Nullable Call send, @Nullable Call receive, int otherPod) {
        TransferRun transfer = runs.take();
        parts.transfers.add(id, transfer);
        transfer.start(id, send, receive, otherPod);
    }

    private void reject(Frame message, Failure cause) {
        if (message.type == Frame.Type.OFFER) {
            parts.links.send(
                    message.pod, parts.links.compose(Frame.Type.REJECT, message.context, message.sequence), cause);
        }
    }

    private @Nullable Call takeOffer(long id) {
        Call send = offers.remove(id);
        if (send != null) {
            send.member.offers.remove(send);
        }
        return send;
    }

    private void dropUnmatched(Member member, Failure cause) {
        for (Call call = member.receives.poll(); call != null; call = member.receives.poll()) {
            call.fail(cause);
        }
        for (Frame message = member.messages.first(); message != null; message = member.messages.first()) {
            unqueue(member, message);
            parts.links.release(message);
        }
    }

    private void unqueue(Member member, Frame message) {
        member.messages.remove(message);
        unmatchedOffers -= message.type == Frame.Type.OFFER ? 1 : 0;
    }

    private static boolean fits(Call receive, Frame message) {
        return (receive.peer == Submission.ANY_SOURCE || receive.peer == message.source)
                && (receive.tag == Submission.ANY_TAG || receive.tag == message.tag);
    }

    private static void describeTo(Call receive, Frame message) {
        receive.peer = message.source;
        receive.tag = message.tag;
        receive.signature.typeCode = message.signature.typeCode;
        receive.resultBytes = message.signature.blockBytes;
    }

    private static @Nullable Failure misfit(Call receive, Frame message) {
        Signature sent = message.signature;
        Signature wanted = receive.signature;
        if (sent.blockBytes == 0 || (sent.typeCode == wanted.typeCode && sent.blockBytes <= receive.output.bytes)) {
            return null;
        }
        Context context = receive.member.context;
        return new Failure(
                sent.typeCode == wanted.typeCode ? Errors.TRUNCATED : Errors.MISMATCH,
                "Rank " + context.jobRank(message.source) + " sent "
                        + sent.type().label() + "["
                        + sent.blockBytes / sent.type().bytes() + "] with tag " + message.tag + " on " + context.name
                        + ", but rank " + receive.member.local.rank + " receives it into "
                        + wanted.type().label() + "["
                        + receive.output.bytes / wanted.type().bytes() + "].");
    }
}
