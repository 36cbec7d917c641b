package io.commjob.engine.message;

import io.commjob.channel.Errors;
import io.commjob.channel.Submission;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.base.ObjectPool;
import io.commjob.engine.base.Operation;
import io.commjob.engine.base.Signature;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import io.commjob.engine.pipeline.PipelineTable;
import io.commjob.engine.system.Native;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Matches sends with receives, at the receiver's pod and in the order of arrival. A small message is sent eagerly while
 * credit lasts. Any other is only offered, and its bytes move after the match, in a {@link MessagePipeline}.
 */
public final class PointToPoint {
    private static final int MAX_UNMATCHED_OFFERS = 100_000;
    private static final Failure CANCELLED = new Failure(Errors.CANCELLED, "The receive was cancelled.");

    private final Links links;
    private final LoopClock clock;
    private final PipelineTable pipelines;
    private final ObjectPool<MessagePipeline> pool = new ObjectPool<>(64, this::newPipeline);

    /** This pod's sends that wait for a match, by their transfer's id. */
    private final Long2ObjectHashMap<Call> offers = new Long2ObjectHashMap<>();

    private int unmatchedOffers;

    public PointToPoint(Links links, PipelineTable pipelines, LoopClock clock) {
        this.clock = clock;
        this.links = links;
        this.pipelines = pipelines;
    }

    public void send(Call call) {
        Communicator communicator = call.member.communicator;
        Failure peerGone = peerGone(call);
        if (peerGone != null) {
            call.fail(peerGone);
            return;
        }
        int pod = communicator.jobPodOf(call.peer);
        boolean eager = !call.input.isStreamed() && links.takeCredit(pod, call.input.bytes);
        call.sequence = pipelines.newTransferId();
        Frame frame = communicator.compose(eager ? FrameType.MESSAGE : FrameType.OFFER, call.sequence);
        frame.signature.set(call.signature);
        frame.source = call.member.rank;
        frame.destination = call.peer;
        frame.tag = call.tag;
        if (eager) {
            links.send(pod, frame, call.input.address, (int) call.input.bytes);
            call.succeed();
        } else {
            offers.put(call.sequence, call);
            call.member.offers.add(call);
            call.onTimeout = PointToPoint::timeOut;
            links.send(pod, frame);
        }
    }

    /** Takes a receive or a probe. */
    public void receive(Call call, boolean noWait) {
        Member member = call.member;
        for (Frame message = member.messages.first(); message != null; message = message.next) {
            if (matches(call, message)) {
                if (call.operation == Operation.PROBE) {
                    copyEnvelope(call, message);
                    call.succeed();
                } else {
                    dequeue(member, message);
                    if (member.queuedOffers > 0) {
                        member.sendersToTell.set(message.source);
                        member.tookFromAnySender |= call.peer == Submission.ANY_SOURCE;
                    }
                    match(call, message);
                    links.release(message);
                }
                return;
            }
        }
        Failure peerGone = peerGone(call);
        if (noWait && call.operation == Operation.PROBE) {
            call.peer = -1;
            call.succeed();
        } else if (peerGone != null) {
            call.fail(peerGone);
        } else {
            call.unmatched = true;
            call.onTimeout = PointToPoint::timeOut;
            member.receives.add(call);
        }
    }

    public void cancel(Call call) {
        if (call.unmatched) {
            withdraw(call, CANCELLED);
        }
    }

    void onProgress(Member sender, int receiver) {
        sender.noteQueueMoved(receiver, Member.Queue.SENDS, clock.nowNs());
    }

    /** Fails those of the unmatched calls whose peer is gone. */
    void failIfPeerGone(IntrusiveQueue<Call> calls) {
        for (Call call = calls.first(), next; call != null; call = next) {
            next = call.next;
            Failure failure = peerGone(call);
            if (failure != null) {
                withdraw(call, failure);
            }
        }
    }

    /** Fails a receive or an offer that has no match. */
    private void withdraw(Call call, Failure cause) {
        if (call.unmatched) {
            call.member.receives.remove(call);
        } else {
            takeOffer(call.sequence);
        }
        call.fail(cause);
    }

    public void onFrame(Communicator communicator, Frame frame) {
        switch (frame.type) {
            case MESSAGE, OFFER -> onMessage(communicator.member(frame.destination), frame);
            case ACCEPT -> {
                Call send = takeOffer(frame.sequence);
                if (send != null) {
                    pool.acquire().start(frame.sequence, send, null, frame.pod);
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

    public void onLeave(Member member) {
        dropUnmatched(member, CANCELLED);
    }

    public void failAll(Member member, Failure cause) {
        dropUnmatched(member, cause);
        for (Call send = member.offers.first(); send != null; send = member.offers.first()) {
            int pod = member.communicator.jobPodOf(send.peer);
            withdraw(send, cause);
            member.communicator.sendFailure(pod, cause);
        }
    }

    private MessagePipeline newPipeline() {
        return new MessagePipeline(pipelines, pool::release);
    }

    private void onMessage(Member member, Frame message) {
        for (Call call = member.receives.first(), next; call != null; call = next) {
            next = call.next;
            if (matches(call, message)) {
                member.receives.remove(call);
                call.unmatched = false;
                if (!member.receives.isEmpty()) {
                    member.noteQueueMoved(call.peer, Member.Queue.RECEIVES, clock.nowNs());
                }
                if (call.operation == Operation.RECEIVE) {
                    match(call, message);
                    return;
                }
                copyEnvelope(call, message);
                call.succeed();
            }
        }
        if (message.type == FrameType.OFFER && unmatchedOffers >= MAX_UNMATCHED_OFFERS) {
            Job job = member.communicator.job;
            String text = MAX_UNMATCHED_OFFERS + " messages wait for their receives at " + job.describePod(job.self);
            reject(message, new Failure(Errors.LIMIT, text + ", which is the limit."));
        } else if (member.left == null) {
            countOffer(member, message, 1);
            member.messages.add(links.retain(message));
        }
    }

    private void match(Call receive, Frame message) {
        Failure mismatch = checkBuffer(receive, message);
        copyEnvelope(receive, message);
        if (mismatch != null) {
            reject(message, mismatch);
            receive.fail(mismatch);
        } else if (message.type == FrameType.OFFER && message.pod != receive.member.communicator.job.self) {
            links.send(message.pod, links.compose(FrameType.ACCEPT, message.communicator, message.sequence));
            pool.acquire().start(message.sequence, null, receive, message.pod);
        } else if (message.type == FrameType.OFFER) {
            pool.acquire().start(message.sequence, takeOffer(message.sequence), receive, message.pod);
        } else if (receive.output.isStreamed()) {
            pool.acquire().startDelivery(receive, message);
        } else {
            Native.copy(receive.output.address, message.payload, message.payloadBytes);
            receive.succeed();
        }
    }

    private void reject(Frame message, Failure cause) {
        if (message.type == FrameType.OFFER) {
            links.send(message.pod, links.compose(FrameType.REJECT, message.communicator, message.sequence), cause);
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
            dequeue(member, message);
            links.release(message);
        }
    }

    private void dequeue(Member member, Frame message) {
        member.messages.remove(message);
        countOffer(member, message, -1);
    }

    private void countOffer(Member member, Frame message, int change) {
        if (message.type == FrameType.OFFER) {
            unmatchedOffers += change;
            member.queuedOffers += change;
        }
    }

    private static @Nullable Failure peerGone(Call call) {
        Communicator communicator = call.member.communicator;
        String how = communicator.departures.get(call.peer);
        if (how == null) {
            return null;
        }
        String consequence = ", so rank " + call.member.local.rank + "'s " + call.describe() + " cannot end";
        return communicator.job.peerGone(call.jobPeer(), how + consequence);
    }

    private static void timeOut(Call call) {
        call.timeOut("", call.jobPeer());
    }

    private static boolean matches(Call receive, Frame message) {
        return (receive.peer == Submission.ANY_SOURCE || receive.peer == message.source)
                && (receive.tag == Submission.ANY_TAG || receive.tag == message.tag);
    }

    private static void copyEnvelope(Call receive, Frame message) {
        receive.peer = message.source;
        receive.tag = message.tag;
        receive.signature.typeCode = message.signature.typeCode;
        receive.resultBytes = message.signature.blockBytes;
    }

    private static @Nullable Failure checkBuffer(Call receive, Frame message) {
        Signature sent = message.signature;
        Signature wanted = receive.signature;
        if (sent.blockBytes == 0 || (sent.typeCode == wanted.typeCode && sent.blockBytes <= receive.output.bytes)) {
            return null;
        }
        Communicator communicator = receive.member.communicator;
        return new Failure(
                sent.typeCode == wanted.typeCode ? Errors.TRUNCATED : Errors.MISMATCH,
                "Rank " + communicator.jobRank(message.source) + " sent "
                        + sent.type().label() + "["
                        + sent.blockBytes / sent.type().bytes() + "] with tag " + message.tag + " on "
                        + communicator.name
                        + ", but rank " + receive.member.local.rank + " receives it into "
                        + wanted.type().label() + "["
                        + receive.output.bytes / wanted.type().bytes() + "].");
    }
}
