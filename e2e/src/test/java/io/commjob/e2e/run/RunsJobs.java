package io.commjob.e2e.run;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The class's tests run side by side, and one that fails shows the end of its {@link ScriptedJob}'s log. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Execution(ExecutionMode.CONCURRENT)
@ExtendWith(RunsJobs.ShowLog.class)
@interface RunsJobs {
    final class ShowLog implements TestExecutionExceptionHandler {
        static final ThreadLocal<String> LAST = ThreadLocal.withInitial(() -> "");

        @Override
        public void handleTestExecutionException(ExtensionContext context, Throwable failure) throws Throwable {
            String log = LAST.get();
            LAST.remove();
            failure.addSuppressed(
                    new AssertionError("The job's log:\n" + log.substring(Math.max(0, log.length() - 12_000))));
            throw failure;
        }
    }
}
