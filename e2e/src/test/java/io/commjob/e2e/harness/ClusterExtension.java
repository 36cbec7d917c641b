package io.commjob.e2e.harness;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Implements {@link OnCluster}. JUnit closes a namespace after its test, and the cluster after all tests. */
final class ClusterExtension implements ExecutionCondition, ParameterResolver, AfterEachCallback {
    private static final ExtensionContext.Namespace KEYS = ExtensionContext.Namespace.create(ClusterExtension.class);

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        return Prerequisite.evaluate(context, Command.of(Cluster.SCRIPT.toString(), "check"));
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == Cluster.class || type == Namespace.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Cluster cluster = context.getRoot()
                .getStore(KEYS)
                .computeIfAbsent(Cluster.class, _ -> Cluster.startWithChart(), Cluster.class);
        if (parameter.getParameter().getType() == Cluster.class) {
            return cluster;
        }
        return context.getStore(KEYS)
                .computeIfAbsent(context.getUniqueId(), _ -> cluster.newNamespace(), Namespace.class);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Namespace namespace = context.getStore(KEYS).get(context.getUniqueId(), Namespace.class);
        if (namespace != null && context.getExecutionException().isPresent()) {
            System.out.printf("=== After the failure of %s%n%s", context.getDisplayName(), namespace.describe());
        }
    }
}
