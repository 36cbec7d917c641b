package io.commjob.engine.link;

/** What a {@link Frame} says, and which of its fields say it. Sources and destinations are ranks in the group. */
public enum FrameType {
    /** A pipeline's message {@code key}, as the payload. {@code sequence} names the pipeline. Costs credit. */
    DATA,
    /** That message is small, but the sender has no credit for it, and asks for a grant. */
    GRANT_REQUEST,
    /** Send that message, of {@code tag} bytes, under the transport tag {@code value}; or send 0 bytes to decline. */
    GRANT,
    /** A collective has waited {@code key} ms, and has {@code value} ms left. */
    STALL_QUERY,
    /** A whole point-to-point message. Costs credit. */
    MESSAGE,
    /** A point-to-point message without its bytes. They move after the match, as the transfer {@code sequence}. */
    OFFER,
    /** That offer has been matched with a receive. */
    ACCEPT,
    /** That offer has failed. */
    REJECT,
    /** Asks to be told when {@code source}, which is the job's rank {@code tag}, has left or exited. */
    WATCH_RANK,
    /** The answer to that. It arrives after all messages of that rank. */
    RANK_GONE,
    /** {@code source} attaches to the region {@code value}. The attachment's id is {@code sequence}. */
    ATTACH,
    /** The answer to that: the region's type, and its size as {@code value}, or -1 if there is no such region. */
    ATTACHED,
    /** Starts the transfer {@code sequence}: the operation {@code key} on the region {@code value}, with its pieces. */
    ACCESS,
    /** All bytes of that transfer, a put, are in the region. */
    PUT_ACK,
    /** The region is being revoked, so the attachment {@code sequence} must end. */
    REVOKE,
    /** The attachment {@code sequence} to the region {@code value} has ended, after all its transfers. */
    DETACH,
    /** Goes round a pipeline's pods, which the payload lists. It began at pod {@code key}, which has no memory for it. */
    TURN_QUERY,
    /** All those pods run that pipeline. It asks the job's first pod for a turn. */
    TURN_REQUEST,
    /** That pipeline comes next in the order of turns. */
    TURN,
    /** {@code destination} is taking the messages that {@code source} has queued there. */
    PROGRESS,
    /** The communicator has failed, from the collective {@code sequence} on. */
    ABORT,
    /** Only returns credit. */
    CREDIT
}
