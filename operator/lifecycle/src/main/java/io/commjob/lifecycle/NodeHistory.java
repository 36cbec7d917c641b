package io.commjob.lifecycle;

import static java.util.Objects.requireNonNullElse;

import io.commjob.control.status.Cause;
import io.commjob.control.support.Text;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.CommJobStatus.NodeStatus;
import io.commjob.lifecycle.plan.JobPlan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The nodes that have been the first cause of a failure, and which of them the job keeps off. */
final class NodeHistory {
    private static final int MAX_NODES = 64;
    private static final int MAX_MESSAGE_CHARS = 512;

    private final JobPlan.@Nullable CheckPlan check;
    private final Map<String, NodeStatus> nodes = new LinkedHashMap<>();

    NodeHistory(JobPlan job, @Nullable CommJobStatus status) {
        check = job.nodeCheck();
        if (check != null && status != null) {
            requireNonNullElse(status.nodes(), List.<NodeStatus>of()).forEach(node -> nodes.put(node.name(), node));
        }
    }

    /** Returns the sentence for an Event if the node is avoided from now on. */
    Optional<String> blame(String node, AttemptFailure failure) {
        boolean noFaultOfANode = failure.reason().equals(Reason.POD_DISRUPTED.text())
                || failure.reason().equals(Cause.Kind.CHECK_FAILED.reason());
        if (check == null || node.isEmpty() || noFaultOfANode || isAvoided(node) || !makeRoomFor(node)) {
            return Optional.empty();
        }
        NodeStatus old = nodes.get(node);
        int failures = (old == null ? 0 : old.failures()) + 1;
        boolean failedCheck = failure.reason().equals(Cause.Kind.NODE_CHECK_FAILED.reason());
        boolean avoided = failedCheck || failures >= check.failureLimit();
        nodes.put(node, new NodeStatus(node, failures, avoided, Text.clip(failure.message(), MAX_MESSAGE_CHARS)));
        String why = failedCheck ? "has failed its check" : "was the first cause " + failures + " times";
        return Optional.of("the job avoids node " + node + ", which " + why + ": " + failure.message())
                .filter(_ -> avoided);
    }

    boolean isAvoided(String node) {
        NodeStatus known = nodes.get(node);
        return known != null && known.avoided();
    }

    List<String> avoided() {
        return nodes.keySet().stream().filter(this::isAvoided).toList();
    }

    @Nullable List<NodeStatus> status() {
        return nodes.isEmpty() ? null : List.copyOf(nodes.values());
    }

    private boolean makeRoomFor(String node) {
        if (nodes.size() >= MAX_NODES && !nodes.containsKey(node)) {
            nodes.keySet().stream().filter(name -> !isAvoided(name)).findFirst().ifPresent(nodes::remove);
        }
        return nodes.size() < MAX_NODES || nodes.containsKey(node);
    }
}
