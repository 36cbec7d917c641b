package io.commjob.cli.common;

import org.jspecify.annotations.Nullable;

/** A mistake that the user can mend. Its message is one sentence, and is all that is printed. */
public final class UserError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UserError(String message) {
        super(message);
    }

    public UserError(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
