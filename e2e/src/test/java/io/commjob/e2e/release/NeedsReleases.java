package io.commjob.e2e.release;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Prerequisite;
import io.commjob.e2e.harness.Repository;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Marks a class whose tests use the builds of earlier releases, which need their commits. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(NeedsReleases.Condition.class)
@interface NeedsReleases {
    final class Condition implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            String script =
                    Repository.ROOT.resolve(Release.FOLDER + "/releases").toString();
            return Prerequisite.evaluate(context, Command.of(script, "check"));
        }
    }
}
