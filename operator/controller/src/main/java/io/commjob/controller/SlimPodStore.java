package io.commjob.controller;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.informers.cache.BasicItemStore;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import java.util.List;

/** The informer's store. It drops each pod's spec and managed fields, which are most of its size and never read. */
final class SlimPodStore extends BasicItemStore<Pod> {
    SlimPodStore() {
        super(Cache::metaNamespaceKeyFunc);
    }

    @Override
    public Pod put(String key, Pod pod) {
        PodSpec slim = new PodSpec();
        slim.setNodeName(pod.getSpec().getNodeName());
        slim.setActiveDeadlineSeconds(pod.getSpec().getActiveDeadlineSeconds());
        pod.setSpec(slim);
        pod.getMetadata().setManagedFields(List.of());
        return super.put(key, pod);
    }
}
