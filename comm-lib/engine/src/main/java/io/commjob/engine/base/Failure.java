package io.commjob.engine.base;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Why calls fail.
 *
 * @param error one of {@link Errors}
 * @param culprit the job's rank that is to blame, or {@link #NOBODY}
 */
public record Failure(int error, String text, int culprit) {
    static final int NOBODY = -1;

    public Failure(int error, String text) {
        this(error, text, NOBODY);
    }

    /** Whether it involves other ranks, so that the sidecar must hear of it as well as the caller. */
    public boolean concernsJob() {
        return error == Errors.MISMATCH || error == Errors.TIMEOUT || error == Errors.PEER_GONE;
    }

    public byte[] encodedText() {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return bytes.length <= Limits.MAX_TEXT_BYTES ? bytes : Arrays.copyOf(bytes, Limits.MAX_TEXT_BYTES);
    }
}
