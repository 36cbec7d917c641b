package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.engine.Engine;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineException;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.sidecar.rendezvous.Pulse;
import io.commjob.sidecar.support.Log;
import java.util.Base64;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a pod brings to an attempt: an engine with its arenas and an open transport, or the reason that it has none.
 *
 * @param join what to tell the coordinator, in either case
 */
record Preparation(@Nullable PodEngine engine, Message.Join join) {
    static Preparation of(Context context, int attempt, RankLedger ledger) {
        SidecarSettings settings = context.settings();
        Optional<String> noRdma = Transports.rdmaProblem(settings);
        if (noRdma.isPresent() && settings.transport().rdma() == SidecarSettings.Rdma.REQUIRED) {
            return failed(context, attempt, Kind.RDMA_UNAVAILABLE, " must use RDMA, but " + noRdma.get());
        }
        try {
            boolean rdma = settings.transport().rdma() != SidecarSettings.Rdma.DISABLED && noRdma.isEmpty();
            Transport transport;
            try {
                transport = Transports.open(settings, context.identity(), rdma);
            } catch (TransportException e) {
                if (!rdma || settings.transport().rdma() == SidecarSettings.Rdma.REQUIRED) {
                    throw e;
                }
                // A device can pass the preflight and still not open.
                noRdma = Optional.of(String.valueOf(e.getMessage()));
                transport = Transports.open(settings, context.identity(), false);
            }
            String address = Base64.getEncoder().encodeToString(transport.address());
            EngineConfig config = new EngineConfig(
                    settings.directory().root(),
                    attempt,
                    settings.shape().firstRank(),
                    settings.shape().ranks(),
                    settings.arenaBytes(),
                    settings.timeouts().collective(),
                    Pulse.patience(settings.timeouts().peer()),
                    settings.algorithms());
            PodEngine engine = new PodEngine(Engine.prepare(config, transport), context, ledger);
            return new Preparation(engine, join(context, attempt, address, noRdma.orElse(null), null));
        } catch (EngineException | TransportException e) {
            return failed(context, attempt, Kind.SETUP_FAILED, " cannot start: " + e.getMessage());
        }
    }

    private static Preparation failed(Context context, int attempt, Kind kind, String problem) {
        Cause cause = context.own(kind, context.pod() + problem);
        Log.warn(cause.message());
        return new Preparation(null, join(context, attempt, "", null, cause));
    }

    private static Message.Join join(
            Context context, int attempt, String address, @Nullable String degraded, @Nullable Cause failure) {
        PodShape shape = context.settings().shape();
        Message.Peer peer = new Message.Peer(
                context.identity().name(),
                shape.role(),
                context.identity().node(),
                context.identity().address(),
                shape.firstRank(),
                shape.ranks(),
                address);
        return new Message.Join(
                attempt, shape.index(), Message.JobParameters.of(context.settings()), peer, degraded, failure);
    }
}
