package io.commjob.channel;

/** Where one of the two rings is in the session file. Its number of slots is a power of two. */
public record Ring(int start, int slots, int consumedAt, int maxPayloadBytes) {
    public static final Ring SUBMISSIONS = new Ring(
            SessionLayout.SUBMISSIONS_AT,
            SessionLayout.SUBMISSION_SLOTS,
            SessionLayout.SUBMISSIONS_CONSUMED_AT,
            Limits.MAX_PAYLOAD_BYTES);
    public static final Ring REPLIES = new Ring(
            SessionLayout.REPLIES_AT,
            SessionLayout.REPLY_SLOTS,
            SessionLayout.REPLIES_CONSUMED_AT,
            Limits.MAX_TEXT_BYTES);

    long slotAt(long position) {
        return start + (position & (slots - 1)) * Slot.BYTES;
    }
}
