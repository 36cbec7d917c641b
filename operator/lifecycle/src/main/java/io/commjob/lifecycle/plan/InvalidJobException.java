package io.commjob.lifecycle.plan;

/** A job that can never run as written. Its message is one sentence that says what to change. */
public final class InvalidJobException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public InvalidJobException(String message) {
        super(message);
    }
}
