package io.commjob.engine.message;

import io.commjob.channel.Submission;
import io.commjob.engine.base.Operation;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.channel.Descriptor;

/** Checks a send, receive or probe, and fills in its envelope and operand. */
public final class MessageArguments {
    private MessageArguments() {}

    public static void bind(Call call, Descriptor descriptor) throws Refusal {
        boolean send = descriptor.type == Submission.SEND;
        call.operation =
                send ? Operation.SEND : descriptor.type == Submission.RECEIVE ? Operation.RECEIVE : Operation.PROBE;
        call.peer = descriptor.peer();
        call.tag = descriptor.tag();
        if (send || call.peer != Submission.ANY_SOURCE) {
            call.member.communicator.checkRank(call.peer, send ? "destination" : "source");
        }
        if (call.tag < 0 && (send || call.tag != Submission.ANY_TAG)) {
            throw Refusal.invalid("A tag cannot be " + call.tag + ".");
        }
        if (call.operation != Operation.PROBE) {
            call.signature.typeCode = descriptor.element();
            call.bind(send ? call.input : call.output, descriptor);
            call.signature.blockBytes = call.input.bytes;
        }
    }
}
