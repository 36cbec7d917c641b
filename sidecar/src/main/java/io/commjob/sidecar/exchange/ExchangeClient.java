package io.commjob.sidecar.exchange;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.Exchange;
import io.commjob.sidecar.support.Log;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * A pod's end of the exchange. What a rank puts before a barrier, every member can get after it. Any thread may call
 * it, and its results complete on the loop. Those of an attempt that has failed never complete.
 */
public final class ExchangeClient {
    /** The longest value, and the most that a pod may bring to a barrier. */
    public static final int MAX_VALUE_CHARS = 3 << 20;

    private static final int MAX_BATCH_CHARS = 128 << 10;

    /** Well below the length of a control connection's queue. Further gets often find their value has come by then. */
    private static final int MAX_GETS_IN_FLIGHT = 8;

    private record Read(Exchange.Get request, CompletableFuture<Optional<String>> result) {}

    private final Executor loop;
    private final Consumer<Message> coordinator;
    private final List<Exchange.Entry> unsent = new ArrayList<>();
    private final Map<String, String> cache = new HashMap<>();
    private final Queue<Read> queuedReads = new ArrayDeque<>();
    private final Map<String, List<Read>> readsInFlight = new HashMap<>();
    private final Map<Long, CompletableFuture<Exchange.Release>> arrivals = new HashMap<>();
    private long unsentChars;
    private long nextArrival;

    /** {@code coordinator} is called on the loop. */
    public ExchangeClient(Executor loop, Consumer<Message> coordinator) {
        this.loop = loop;
        this.coordinator = coordinator;
    }

    public void put(String key, String value) {
        loop.execute(() -> {
            Exchange.Entry entry = new Exchange.Entry(key, value);
            cache.remove(key);
            unsent.add(entry);
            unsentChars += KeyValueStore.charsOf(entry);
            if (unsentChars > MAX_BATCH_CHARS) {
                flush();
            }
        });
    }

    /** Puts a value that others {@link #await}, with no barrier between. */
    public void publish(String key, String value) {
        put(key, value);
        loop.execute(this::flush);
    }

    public CompletableFuture<Optional<String>> get(String key) {
        return read(new Exchange.Get(key, false));
    }

    /** For a key that gets one value only, and that no rank asks for with {@link #get}. */
    public CompletableFuture<String> await(String key) {
        return read(new Exchange.Get(key, true)).thenApply(Optional::orElseThrow);
    }

    /** Enters a barrier; {@link Exchange.Arrive} explains the arguments. */
    public CompletableFuture<Exchange.Release> arrive(String name, String members, String ranks, String data) {
        CompletableFuture<Exchange.Release> result = new CompletableFuture<>();
        loop.execute(() -> {
            flush();
            arrivals.put(nextArrival, result);
            coordinator.accept(new Exchange.Arrive(nextArrival++, name, members, ranks, data));
        });
        return result;
    }

    /**
     * Enters the barrier that stands for MPI_Init, so that the coordinator can name a rank that never gets there. The
     * libraries' own barriers would not show it: their ranks first wait for the others of their node, out of our sight.
     */
    public CompletableFuture<?> enterInit(World world, int rank) {
        return arrive(Barrier.INIT, world.allRanks(), String.valueOf(rank), "");
    }

    /** Call it on the loop. */
    public void received(Exchange message) {
        switch (message) {
            case Exchange.Values values -> {
                values.entries().forEach(entry -> cache.put(entry.key(), entry.value()));
                Optional<String> value = Optional.ofNullable(cache.get(values.key()));
                // A later put of this pod is newer than what the coordinator had.
                unsent.forEach(entry -> cache.remove(entry.key()));
                readsInFlight.getOrDefault(values.key(), List.of()).forEach(read -> read.result.complete(value));
                readsInFlight.remove(values.key());
                startReads();
            }
            case Exchange.Release release -> {
                cache.clear(); // other ranks may have put new values under the same keys
                for (long id : release.ids()) {
                    Optional.ofNullable(arrivals.remove(id)).ifPresent(arrival -> arrival.complete(release));
                }
            }
            default -> Log.warn("the coordinator sent an unexpected message: " + message.getClass());
        }
    }

    private CompletableFuture<Optional<String>> read(Exchange.Get request) {
        Read read = new Read(request, new CompletableFuture<>());
        loop.execute(() -> {
            queuedReads.add(read);
            startReads();
        });
        return read.result;
    }

    private void startReads() {
        while (!queuedReads.isEmpty() && readsInFlight.size() < MAX_GETS_IN_FLIGHT) {
            Read read = queuedReads.remove();
            String key = read.request.key();
            if (cache.containsKey(key)) {
                read.result.complete(Optional.of(cache.get(key)));
                continue;
            }
            List<Read> sameKey = readsInFlight.computeIfAbsent(key, _ -> new ArrayList<>());
            sameKey.add(read);
            if (sameKey.size() == 1) {
                flush();
                coordinator.accept(read.request);
            }
        }
    }

    private void flush() {
        if (!unsent.isEmpty()) {
            coordinator.accept(new Exchange.Put(List.copyOf(unsent)));
            unsent.clear();
            unsentChars = 0;
        }
    }
}
