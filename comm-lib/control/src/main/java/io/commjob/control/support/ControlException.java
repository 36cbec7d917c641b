package io.commjob.control.support;

/** An order, a setting, a message or a document cannot be read. The message is one sentence for the user. */
public final class ControlException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ControlException(String message) {
        super(message);
    }

    public ControlException(String message, Throwable cause) {
        super(message, cause);
    }
}
