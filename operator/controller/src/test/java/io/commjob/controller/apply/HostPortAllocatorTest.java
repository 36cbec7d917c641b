package io.commjob.controller.apply;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.controller.model.Json;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Lifecycle;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HostPortAllocatorTest {
    private final HostPortAllocator allocator = new HostPortAllocator();

    /** All jobs have one UID, so they all try the same block first. */
    private static StoredJob job(String name, CommJobStatus status) {
        return new StoredJob(
                new ObjectMetaBuilder().withName(name).withUid("uid").build(), Json.newObject(), status);
    }

    @Test
    void aBlockIsTakenBeforeTheInformerShowsItAndUntilItIsReleased() {
        StoredJob a = job("a", null);
        int first = allocator.allocate(a, Stream.of(a));

        assertThat(allocator.allocate(job("b", null), Stream.of(a))).isNotEqualTo(first);
        allocator.release(ResourceID.fromResource(a));
        assertThat(allocator.allocate(job("c", null), Stream.of())).isEqualTo(first);
    }

    @Test
    void aRestartedOperatorFindsTheTakenBlocksInTheStatuses() {
        int first = allocator.allocate(job("a", null), Stream.of());
        CommJobStatus recorded = Lifecycle.refuse(null, 0, "any status", Instant.EPOCH)
                .status()
                .withAssigned(new CommJobStatus.Assignment("image", first));

        assertThat(new HostPortAllocator().allocate(job("b", null), Stream.of(job("a", recorded))))
                .isNotEqualTo(first);
    }
}
