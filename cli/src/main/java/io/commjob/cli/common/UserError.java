package io.commjob.cli.common;

import org.jspecify.annotations.Nullable;

/** An error that the user can fix. Only its message is printed, which is one sentence. */
public final class UserError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UserError(String message) {
        super(message);
    }

    public UserError(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
