package io.commjob.cli.doctor;

import io.commjob.cli.common.UserError;
import io.commjob.control.settings.SidecarSettings.Backend;
import io.commjob.crds.Limits;
import io.commjob.lifecycle.plan.Units;
import io.commjob.transport.PortSelection;
import io.commjob.transport.RdmaPort;
import io.commjob.transport.RdmaPreflight;
import java.math.BigDecimal;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code commjob doctor}: runs the sidecar's RDMA preflight check on this machine or in this pod. */
@Command(
        name = "doctor",
        sortOptions = false,
        description = {
            "Say whether RDMA can be used here and, if not, why not and what to do.",
            "For a pod: kubectl exec POD -c commjob -- commjob doctor"
        })
public final class DoctorCommand implements Callable<Integer> {
    private static final BigDecimal MAX_ARENA_BYTES = BigDecimal.valueOf(1L << 50);

    @Option(
            names = "--ranks-per-pod",
            paramLabel = "R",
            defaultValue = "${env:COMMJOB_RANKS:-1}",
            description = "How many ranks the sidecar would serve (default: this sidecar's, or 1).")
    int ranks;

    @Option(
            names = "--shared-memory",
            paramLabel = "SIZE",
            defaultValue = "${env:COMMJOB_ARENA_BYTES:-256Mi}",
            description = "Each rank's arena size (default: this sidecar's, or 256Mi).")
    String sharedMemory = "";

    @Override
    public Integer call() {
        if (ranks < 1 || ranks > Limits.MAX_RANKS_PER_POD) {
            throw new UserError("--ranks-per-pod must be from 1 to " + Limits.MAX_RANKS_PER_POD + ", not " + ranks);
        }
        long arenaBytes = Units.quantity(sharedMemory)
                .filter(bytes -> bytes.signum() > 0 && bytes.compareTo(MAX_ARENA_BYTES) <= 0)
                .orElseThrow(() ->
                        new UserError("--shared-memory must be a size such as 256Mi, not \"" + sharedMemory + "\""))
                .longValue();

        RdmaPort.all().forEach(port -> System.out.println("Port " + port.description()));
        boolean libfabric = Backend.LIBFABRIC.name().equalsIgnoreCase(System.getenv("COMMJOB_BACKEND"));
        PortSelection selection = libfabric ? PortSelection.ANY_ONE : PortSelection.forUcx(System.getenv());
        RdmaPreflight preflight = RdmaPreflight.check(selection, ranks, arenaBytes);
        if (preflight.problem().isEmpty()) {
            String ports = libfabric ? "the device that libfabric picks" : String.join(", ", preflight.ports());
            System.out.println("RDMA can be used, through " + ports + ".");
            return 0;
        }
        RdmaPreflight.Problem problem = preflight.problem().get();
        System.out.println("RDMA cannot be used: " + problem.finding() + ".");
        System.out.println("Remedy: " + problem.remedy() + ".");
        return 1;
    }
}
