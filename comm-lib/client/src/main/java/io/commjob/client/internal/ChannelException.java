package io.commjob.client.internal;

/** A failure with a code of {@link io.commjob.channel.Errors}. It is checked so that the API must translate it. */
public final class ChannelException extends Exception {
    private static final long serialVersionUID = 1L;

    public final int code;

    ChannelException(int code, String message) {
        super(message, null, false, false);
        this.code = code;
    }
}
