package io.commjob.sidecar.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.commjob.control.settings.Order;
import io.commjob.control.support.ControlException;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.function.Consumer;

/** Follows the file that holds the pod's order. */
public final class OrderFile {
    private static final int MAX_BYTES = 4096;
    private static final int POLL_MS = 100;

    private final Path file;
    private final Consumer<Order> reader;
    private String seen = "";

    private OrderFile(Path file, Consumer<Order> reader) {
        this.file = file;
        this.reader = reader;
    }

    /** Hands each new order to the reader, on a thread of its own. */
    public static void follow(Path file, Consumer<Order> reader) {
        Thread.ofVirtual().name("orders").start(new OrderFile(file.toAbsolutePath(), reader)::run);
    }

    private void run() {
        try {
            try {
                watch();
            } catch (IOException noWatchesLeft) {
                poll();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** The folder is watched, because the kubelet swaps a link in it and never writes the file. */
    private void watch() throws IOException, InterruptedException {
        try (WatchService changes = FileSystems.getDefault().newWatchService()) {
            file.resolveSibling(".").register(changes, ENTRY_CREATE, ENTRY_MODIFY);
            while (true) {
                read();
                WatchKey key = changes.poll(5, SECONDS);
                if (key != null) {
                    key.pollEvents();
                    key.reset();
                }
            }
        }
    }

    private void poll() throws InterruptedException {
        while (true) {
            read();
            Thread.sleep(POLL_MS);
        }
    }

    private void read() {
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(MAX_BYTES), UTF_8);
            if (!text.equals(seen)) {
                seen = text;
                Order.parse(text).ifPresent(reader);
            }
        } catch (IOException absent) {
            // There is no order yet, or the link is just being swapped.
        } catch (ControlException e) {
            Log.warn("ignoring an order: " + e.getMessage());
        }
    }
}
