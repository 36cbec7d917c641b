package io.commjob.e2e.harness;

import com.sun.security.auth.module.UnixSystem;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Skips a suite that this machine cannot run, and prints why. In CI the suite fails instead. */
public final class Prerequisite {
    private Prerequisite() {}

    public static boolean isRoot() {
        return new UnixSystem().getUid() == 0;
    }

    /** For an {@code ExecutionCondition}. A check that fails says why, like "a cluster needs root". */
    public static ConditionEvaluationResult evaluate(ExtensionContext context, Command check) {
        if (context.getTestMethod().isPresent()) {
            return ConditionEvaluationResult.enabled("its class was checked");
        }
        Result result = check.run();
        if (result.exitCode() == 0) {
            return ConditionEvaluationResult.enabled("this machine can run it");
        }
        String message = context.getDisplayName() + " cannot run, because "
                + result.err().strip();
        if ("true".equals(System.getenv("CI"))) {
            throw new AssertionError(message + "; CI skips nothing");
        }
        System.out.println("SKIPPED: " + message);
        return ConditionEvaluationResult.disabled(message);
    }
}
