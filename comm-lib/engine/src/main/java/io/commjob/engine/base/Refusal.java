package io.commjob.engine.base;

import io.commjob.channel.Errors;

/** A submission cannot be served. It is thrown before anything has changed. */
public final class Refusal extends Exception {
    private static final long serialVersionUID = 1L;

    public final transient Failure failure;

    public Refusal(Failure failure) {
        super(failure.text(), null, false, false);
        this.failure = failure;
    }

    public Refusal(int error, String text) {
        this(new Failure(error, text));
    }

    public static Refusal invalid(String text) {
        return new Refusal(Errors.INVALID_ARGUMENT, text);
    }
}
