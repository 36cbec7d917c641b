package io.commjob.sidecar.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.commjob.control.settings.Order;
import io.commjob.control.settings.Relay;
import io.commjob.control.support.ControlException;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Watches the pod's order file, and passes on each new order, after any request to relay it. */
final class OrderWatcher implements Runnable {
    private static final int MAX_BYTES = 8192;
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

    private final Path file;
    private final Consumer<Order> consumer;
    private final Consumer<Relay> onRelay;
    private String lastText = "";

    OrderWatcher(Path file, Consumer<Order> consumer, Consumer<Relay> onRelay) {
        this.onRelay = onRelay;
        this.file = file.toAbsolutePath();
        this.consumer = consumer;
    }

    /** The folder is watched, because the kubelet swaps a link in it and never writes the file. */
    @Override
    public void run() {
        try (WatchService changes = file.getFileSystem().newWatchService()) {
            file.resolveSibling(".").register(changes, ENTRY_CREATE, ENTRY_MODIFY);
            while (true) {
                read();
                WatchKey key = changes.poll(5, SECONDS);
                if (key != null) {
                    key.pollEvents();
                    key.reset();
                }
            }
        } catch (IOException outOfInotifyWatches) {
            while (true) {
                read();
                LockSupport.parkNanos(POLL_INTERVAL.toNanos());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void read() {
        try {
            String text = textOf(file);
            if (!text.equals(lastText)) {
                lastText = text;
                Optional<Order> order = Order.parse(text);
                readRelay()
                        .filter(relay -> order.equals(Optional.of(relay.order())))
                        .ifPresent(onRelay);
                order.ifPresent(consumer);
            }
        } catch (IOException absent) {
            // There is no order yet, or the link is just being swapped.
        } catch (ControlException e) {
            Log.warn("ignoring an order: " + e.getMessage());
        }
    }

    private Optional<Relay> readRelay() {
        try {
            return Relay.parse(textOf(file.resolveSibling(Relay.FILE)));
        } catch (IOException | ControlException none) {
            return Optional.empty(); // every pod gets its own order anyway
        }
    }

    private static String textOf(Path path) throws IOException {
        try (InputStream in = Files.newInputStream(path)) {
            return new String(in.readNBytes(MAX_BYTES), UTF_8);
        }
    }
}
