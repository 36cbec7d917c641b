package io.commjob.engine;

import io.commjob.channel.Errors;

/** A submission cannot be served. It is thrown before anything has changed. */
final class Refusal extends Exception {
    private static final long serialVersionUID = 1L;

    final transient Failure failure;

    Refusal(Failure failure) {
        super(failure.text(), null, false, false);
        this.failure = failure;
    }

    Refusal(int error, String text) {
        this(new Failure(error, text));
    }

    static Refusal invalid(String text) {
        return new Refusal(Errors.INVALID_ARGUMENT, text);
    }
}
