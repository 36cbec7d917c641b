package io.commjob.client;

import io.commjob.channel.Errors;
import io.commjob.client.internal.ChannelException;

/** A call failed. The message names the cause; ranks in it are ranks of the job, not of a communicator. */
public final class CommJobException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The kind of failure. Later releases may add more. */
    public enum Reason {
        /** The call was refused at this rank and had no effect. */
        INVALID_ARGUMENT(Errors.INVALID_ARGUMENT),
        /** No sidecar answers, or it has exited. */
        NO_SIDECAR(Errors.NO_SIDECAR),
        /** The arena has too little free space. */
        OUT_OF_MEMORY(Errors.OUT_OF_MEMORY),
        /** Two ranks made calls that do not match. */
        MISMATCH(Errors.MISMATCH),
        /** A message was longer than the buffer that matched it, and is dropped. */
        TRUNCATED(Errors.TRUNCATED),
        /** A call on the communicator waited too long. */
        TIMEOUT(Errors.TIMEOUT),
        /** A rank that the call needs has exited or closed the communicator. */
        PEER_GONE(Errors.PEER_GONE),
        /** The job's attempt has ended. */
        ABORTED(Errors.ABORTED),
        /** The receive was cancelled. */
        CANCELLED(Errors.CANCELLED),
        /** The session, communicator or buffer was closed, or the region revoked. */
        CLOSED(Errors.CLOSED),
        /** A documented limit was reached. */
        LIMIT(Errors.LIMIT);

        private final int code;

        Reason(int code) {
            this.code = code;
        }

        static Reason of(int code) {
            for (Reason reason : values()) {
                if (reason.code == code) {
                    return reason;
                }
            }
            return ABORTED;
        }
    }

    private final Reason reason;

    CommJobException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }

    static CommJobException invalid(String message) {
        return new CommJobException(Reason.INVALID_ARGUMENT, message);
    }

    /** The public form of a failure, with the stack trace of the calling thread. */
    static CommJobException of(ChannelException failure) {
        return new CommJobException(Reason.of(failure.code), String.valueOf(failure.getMessage()));
    }
}
