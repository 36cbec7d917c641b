package io.commjob.engine;

import io.commjob.channel.Submission;

/** Checks a send, receive or probe, and fills in its envelope and operand. */
final class MessageArguments {
    private MessageArguments() {}

    static void bind(Call call, Descriptor descriptor) throws Refusal {
        boolean send = descriptor.type == Submission.SEND;
        call.operation =
                send ? Operation.SEND : descriptor.type == Submission.RECEIVE ? Operation.RECEIVE : Operation.PROBE;
        call.peer = descriptor.peer();
        call.tag = descriptor.tag();
        if (send || call.peer != Submission.ANY_SOURCE) {
            call.member.context.checkRank(call.peer, send ? "destination" : "source");
        }
        if (call.tag < 0 && (send || call.tag != Submission.ANY_TAG)) {
            throw Refusal.invalid("A tag cannot be " + call.tag + ".");
        }
        if (call.operation != Operation.PROBE) {
            call.signature.typeCode = descriptor.element();
            bindOperand(
                    call,
                    send ? call.input : call.output,
                    descriptor,
                    send ? Submission.INPUT_AT : Submission.OUTPUT_AT);
            call.signature.blockBytes = call.input.bytes;
        }
    }

    static void bindOperand(Call call, Operand operand, Descriptor descriptor, int at) throws Refusal {
        operand.bind(descriptor, at, call.session);
        if (operand.bytes % call.signature.type().bytes() != 0) {
            throw Refusal.invalid(operand.bytes + " bytes are not a whole number of "
                    + call.signature.type().label() + " elements.");
        }
    }
}
