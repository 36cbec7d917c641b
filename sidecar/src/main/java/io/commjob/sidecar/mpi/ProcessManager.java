package io.commjob.sidecar.mpi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.PmiAddress;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.support.AtomicFiles;
import io.commjob.sidecar.exchange.ExchangeClient;
import io.commjob.sidecar.exchange.World;
import io.commjob.sidecar.launcher.Entrypoint;
import io.commjob.sidecar.launcher.Launcher;
import io.commjob.sidecar.launcher.ProcessExit;
import io.commjob.sidecar.pmi.PmiServer;
import io.commjob.sidecar.pmix.PmixServer;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.support.ControlLoop;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Does for a pod's ranks, in one attempt, what mpirun's daemon does on a node. Until a rank calls MPI_Init it is only an
 * open port. Its public methods run on the sidecar's loop.
 */
public final class ProcessManager implements AutoCloseable {
    private final SidecarSettings settings;
    private final World world;
    private final PmiPort port;
    private final PmiAddress address;
    private final ExchangeClient exchange;
    private final MpiRanks ranks;
    private final PmiServer pmi;
    private final CompletableFuture<Void> firstConnection = new CompletableFuture<>();
    private @Nullable PmixServer pmix;

    private ProcessManager(
            SidecarSettings settings, World world, PmiAddress wanted, ControlLoop loop, Consumer<Message> coordinator)
            throws IOException {
        this.settings = settings;
        this.world = world;
        this.port = new PmiPort(wanted.port());
        this.address = new PmiAddress(port.number(), wanted.key());
        this.exchange = new ExchangeClient(loop, coordinator);
        this.ranks = new MpiRanks(world, loop, coordinator);
        this.pmi = new PmiServer(world, settings.shape().index(), address, exchange, ranks);
    }

    /** Returns null if the job has its own mpirun, or has one rank, for which MPI needs no process manager. */
    public static @Nullable ProcessManager start(
            SidecarSettings settings,
            int attempt,
            Message.Roster roster,
            JobSecret secret,
            Launcher launcher,
            ControlLoop loop,
            Consumer<Message> coordinator)
            throws IOException {
        Files.deleteIfExists(settings.directory().pmiVariables());
        World world = new World(roster.peers());
        if (settings.mpi().launchOnce() || world.size() == 1) {
            return null;
        }
        PmiAddress address = launcher instanceof Entrypoint
                ? PmiAddress.forEntrypoint(settings.job(), attempt, settings.ports())
                : new PmiAddress(0, secret.mpiKey(attempt, roster.salt()));
        ProcessManager manager = new ProcessManager(settings, world, address, loop, coordinator);
        try {
            manager.writeVariables();
        } catch (IOException e) {
            manager.close();
            throw e;
        }
        manager.port.accept(manager::serve);
        return manager;
    }

    /** The action runs when a rank first calls MPI_Init, on any thread. */
    public void onFirstConnection(Runnable action) {
        var _ = firstConnection.thenRun(action);
    }

    public void received(Message.Exchange message) {
        if (message instanceof Message.Exchange.WatchExits) {
            ranks.watchExits();
        } else {
            exchange.received(message);
        }
    }

    public void exited(ProcessExit exit) {
        PodShape shape = settings.shape();
        for (int local = 0; local < shape.ranks(); local++) {
            if (exit.process() == local || exit.process() == ProcessExit.WHOLE_POD) {
                ranks.exited(shape.firstRank() + local, exit);
            }
        }
    }

    @Override
    public synchronized void close() {
        port.close();
        if (pmix != null) {
            pmix.close();
        }
    }

    private void writeVariables() throws IOException {
        StringBuilder lines = new StringBuilder();
        PodShape shape = settings.shape();
        for (int local = 0; local < shape.ranks(); local++) {
            for (var variable : address.environment(shape.firstRank() + local).entrySet()) {
                lines.append(local).append(' ').append(variable).append('\n');
            }
        }
        for (var variable : PmiAddress.defaults(world.size()).entrySet()) {
            lines.append("default ").append(variable).append('\n');
        }
        for (String file : PmiServer.sharedMemoryFiles(address, shape.index())) {
            lines.append("remove ").append(file).append('\n');
        }
        AtomicFiles.write(settings.directory().pmiVariables(), lines.toString().getBytes(UTF_8));
    }

    private void serve(Socket socket, InputStream in) throws IOException {
        firstConnection.complete(null);
        in.mark(1);
        int first = in.read();
        in.reset();
        if (first == PmiServer.FIRST_BYTE) {
            pmi.serve(socket, in);
        } else {
            pmix().serve(socket, in);
        }
    }

    private synchronized PmixServer pmix() {
        if (pmix == null) {
            pmix = new PmixServer(world, settings.shape().index(), address, settings.directory(), exchange, ranks);
        }
        return pmix;
    }
}
