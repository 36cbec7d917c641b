package io.commjob.engine.api;

/** An engine cannot be set up. The message is one sentence for the user. */
public final class EngineException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public EngineException(String message, Throwable cause) {
        super(message, cause);
    }
}
