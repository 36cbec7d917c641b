package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.status.Cause;
import io.commjob.engine.Engine;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineException;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.sidecar.rendezvous.HeartbeatMonitor;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The result of preparing an attempt: the request to join, and an engine unless that request reports a failure or the pod has no ranks. */
record EngineSetup(@Nullable PodEngine engine, Message.Join join) {
    static EngineSetup run(LocalPod pod, int attempt) {
        SidecarSettings settings = pod.settings();
        if (settings.shape().ranks() == 0) {
            return new EngineSetup(null, pod.join(attempt, "", null, null));
        }
        Rdma wanted = settings.transport().rdma();
        String noRdma = wanted == Rdma.DISABLED ? null : Transports.rdmaProblem(settings);
        if (noRdma != null && wanted == Rdma.REQUIRED) {
            return failed(pod, attempt, Cause.Kind.RDMA_UNAVAILABLE, "must use RDMA, but " + noRdma);
        }
        try {
            boolean rdma = wanted != Rdma.DISABLED && noRdma == null;
            Transport transport;
            try {
                transport = Transports.open(pod, rdma);
            } catch (TransportException e) {
                if (!rdma || wanted == Rdma.REQUIRED) {
                    throw e;
                }
                // A device can pass the preflight and still not open.
                noRdma = String.valueOf(e.getMessage());
                transport = Transports.open(pod, false);
            }
            String address = Base64.getEncoder().encodeToString(transport.address());
            EngineConfig config = new EngineConfig(
                    settings.directory().root(),
                    attempt,
                    settings.shape().firstRank(),
                    settings.shape().ranks(),
                    settings.arenaBytes(),
                    settings.timeouts().collective(),
                    HeartbeatMonitor.expiry(settings.timeouts().peer()),
                    settings.algorithms(),
                    Runtime.getRuntime().availableProcessors());
            PodEngine engine = PodEngine.of(Engine.prepare(config, transport), pod, attempt);
            return new EngineSetup(engine, pod.join(attempt, address, noRdma, null));
        } catch (EngineException | TransportException | IOException e) {
            return failed(pod, attempt, Cause.Kind.SETUP_FAILED, "cannot start: " + e.getMessage());
        }
    }

    private static EngineSetup failed(LocalPod pod, int attempt, Cause.Kind kind, String problem) {
        Cause cause = pod.cause(kind, pod.describe() + " " + problem);
        Log.warn(cause.message());
        return new EngineSetup(null, pod.join(attempt, "", null, cause));
    }
}
