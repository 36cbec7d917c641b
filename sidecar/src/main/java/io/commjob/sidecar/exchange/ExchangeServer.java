package io.commjob.sidecar.exchange;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.Exchange;
import io.commjob.control.settings.PmiAddress;
import io.commjob.control.settings.SidecarSettings.Timeouts;
import io.commjob.control.status.AttemptStatus.Stall;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.support.MessageFormat;
import io.commjob.sidecar.support.Log;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's end of the exchange. It stores values, completes barriers, and names a rank that keeps a barrier
 * from completing. Runs on the coordinator's loop.
 */
public final class ExchangeServer {
    /** With this much from all members, a barrier's release still fits into a control message. */
    private static final int MAX_BARRIER_CHARS = 12 << 20;

    private static final int MAX_STALLED_RANKS = 8;
    private static final String REMEDY =
            "; all ranks of a job are one MPI world, unless the app sets " + PmiAddress.ENABLED + "=false";

    private record BarrierKey(String name, String members) {}

    private final Timeouts timeouts;
    private final Supplier<List<Message.Peer>> roster;
    private final BiConsumer<Integer, Message> pods;
    private final Consumer<Cause> onFault;
    private final KeyValueStore store = new KeyValueStore();
    private final Map<String, Set<Integer>> podsByAwaitedKey = new HashMap<>();
    /** A rank that enters a barrier again before its release enters the next one of the list. */
    private final Map<BarrierKey, List<Barrier>> barriers = new LinkedHashMap<>();

    private final BitSet exited = new BitSet();
    private @Nullable World world;
    private @Nullable Integer firstToLeave;
    private long released;

    /** {@code pods} sends a message to the pod of an index. */
    public ExchangeServer(
            Timeouts timeouts,
            Supplier<List<Message.Peer>> roster,
            BiConsumer<Integer, Message> pods,
            Consumer<Cause> onFault) {
        this.timeouts = timeouts;
        this.roster = roster;
        this.pods = pods;
        this.onFault = onFault;
    }

    public void received(int pod, Exchange message) {
        if (world == null) {
            world = new World(roster.get());
            for (int index = 0; index < world.pods().size(); index++) {
                pods.accept(index, new Exchange.WatchExits());
            }
        }
        switch (message) {
            case Exchange.Put put -> put(pod, put.entries());
            case Exchange.Get get -> get(pod, get.key(), get.await());
            case Exchange.Arrive arrival -> arrive(pod, arrival);
            case Exchange.Exited(int rank) -> {
                exited.set(rank);
                open().forEach(this::failIfMemberExited);
            }
            case Exchange.Left(int rank) -> firstToLeave = Objects.requireNonNullElse(firstToLeave, rank);
            default -> Log.warn("pod " + pod + " sent an unexpected message: " + message.getClass());
        }
    }

    /** Once a rank has left MPI, its peers fail too. Its own fault is on its way, and is the cause. */
    public boolean followsFromAnotherRank(Cause cause) {
        return firstToLeave != null && cause.kind() == Kind.RANK_FAILED && !firstToLeave.equals(cause.rank());
    }

    /** Only MPI_Init has a deadline. In MPI_Finalize, a rank rightly waits for as long as another computes. */
    public void tick(Duration interval) {
        if (world == null) {
            return;
        }
        for (Barrier barrier : open().filter(barrier -> barrier.init).toList()) {
            barrier.waitedMs += interval.toMillis();
            if (hasWaited(barrier, timeouts.collective())) {
                String problem = "has not called MPI_Init after %s, while %s%s"
                        .formatted(MessageFormat.time(timeouts.collective()), barrier.describeWaiting(), REMEDY);
                onFault.accept(world().cause(Kind.RANK_MISSING, barrier.missing.nextSetBit(0), problem));
            }
        }
    }

    public Optional<Stall> stall() {
        if (world == null) {
            return Optional.empty();
        }
        return open().filter(barrier -> barrier.init && hasWaited(barrier, timeouts.stall()))
                .findFirst()
                .map(barrier -> new Stall(
                        barrier.describeWaiting() + " for "
                                + (barrier.missing.cardinality() == 1
                                        ? world().describe(barrier.missing.nextSetBit(0))
                                        : ranks(barrier.missing))
                                + REMEDY,
                        barrier.missing.stream()
                                .limit(MAX_STALLED_RANKS)
                                .boxed()
                                .toList()));
    }

    static String ranks(BitSet ranks) {
        return (ranks.cardinality() == 1 ? "rank " : "ranks ")
                + MessageFormat.list(ranks.stream().boxed().toList());
    }

    private static boolean hasWaited(Barrier barrier, Duration time) {
        return barrier.waitedMs > time.toMillis();
    }

    private void put(int pod, List<Exchange.Entry> entries) {
        if (!store.put(entries)) {
            failOverLimit(pod, "have put more than " + (KeyValueStore.MAX_CHARS >> 20) + " MiB of addresses");
        }
        for (Exchange.Entry entry : entries) {
            Set<Integer> waiting = podsByAwaitedKey.remove(entry.key());
            if (waiting != null) {
                waiting.forEach(reader -> get(reader, entry.key(), false));
            }
        }
    }

    private void get(int pod, String key, boolean await) {
        List<Exchange.Entry> entries = store.read(pod, key);
        if (entries.isEmpty() && await) {
            podsByAwaitedKey.computeIfAbsent(key, _ -> new HashSet<>()).add(pod);
        } else {
            pods.accept(pod, new Exchange.Values(key, entries));
        }
    }

    private void arrive(int pod, Exchange.Arrive arrival) {
        BitSet ranks = RankSet.parse(arrival.ranks(), world().size());
        BarrierKey key = new BarrierKey(arrival.name(), arrival.members());
        List<Barrier> queue = barriers.computeIfAbsent(key, _ -> new ArrayList<>());
        Barrier barrier = queue.stream()
                .filter(candidate -> !candidate.arrived.intersects(ranks))
                .findFirst()
                .orElseGet(() -> new Barrier(arrival.name(), RankSet.parse(arrival.members(), world().size())));
        if (barrier.arrived.isEmpty()) {
            queue.add(barrier);
        }
        barrier.add(pod, arrival, ranks);
        if (barrier.dataChars > MAX_BARRIER_CHARS) {
            failOverLimit(pod, "bring more than " + (MAX_BARRIER_CHARS >> 20) + " MiB of addresses to one barrier");
        } else if (barrier.missing.isEmpty()) {
            queue.remove(barrier);
            barriers.remove(key, List.of());
            release(barrier);
        } else {
            failIfMemberExited(barrier);
        }
    }

    private void release(Barrier barrier) {
        released++;
        barrier.idsByPod.forEach((pod, ids) -> {
            store.resetReader(pod);
            pods.accept(pod, new Exchange.Release(ids, released, barrier.data));
        });
    }

    private void failIfMemberExited(Barrier barrier) {
        if (firstToLeave == null && barrier.missing.intersects(exited)) {
            int rank = exited.stream().filter(barrier.missing::get).min().orElseThrow();
            String problem = "exited with code 0 while " + barrier.describeWaiting() + (barrier.init ? REMEDY : "");
            onFault.accept(world().cause(Kind.RANK_MISSING, rank, problem));
        }
    }

    private void failOverLimit(int pod, String excess) {
        String message = "the job's MPI ranks " + excess + ", which is the limit";
        onFault.accept(Cause.ofPod(
                Kind.SETUP_FAILED, message, pod, world().pods().get(pod).name()));
    }

    private Stream<Barrier> open() {
        return barriers.values().stream().flatMap(List::stream);
    }

    private World world() {
        return Objects.requireNonNull(world);
    }
}
