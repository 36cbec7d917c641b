package io.commjob.sidecar.pod;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.commjob.sidecar.support.Log;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The sidecar's end of launcher.sock. It serves one launcher at a time. */
final class LauncherLink {
    private static final int MAX_LINE_BYTES = 8192;

    private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private volatile @Nullable SocketChannel launcher;

    LauncherLink(Path socket) throws IOException {
        Files.deleteIfExists(socket);
        server.bind(UnixDomainSocketAddress.of(socket));
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    /** Hands each event to the reader, on a thread of its own. */
    void listen(Consumer<LauncherEvent> reader) {
        Thread.ofVirtual().name("launcher").start(() -> {
            while (server.isOpen()) {
                serveOne(reader);
            }
        });
    }

    void run(int attempt, String masterAddress, Duration grace) {
        send("run " + attempt + " " + masterAddress + " " + Math.min(grace.toMillis(), Integer.MAX_VALUE));
    }

    /** Has the ranks sent SIGTERM after the delay, and SIGKILL after their grace period. */
    void stop(Duration delay) {
        send("stop " + delay.toMillis());
    }

    void finish() {
        send("finish");
    }

    private void serveOne(Consumer<LauncherEvent> reader) {
        boolean greeted = false;
        try (SocketChannel channel = server.accept()) {
            InputStream in = new BufferedInputStream(Channels.newInputStream(channel));
            while (true) {
                LauncherEvent event =
                        LauncherEvent.parse(readLine(in)).orElseThrow(() -> new IOException("not a launcher"));
                if (event instanceof LauncherEvent.Hello == greeted) {
                    throw new IOException("out of order");
                }
                greeted = true;
                launcher = channel;
                reader.accept(event);
            }
        } catch (IOException closed) {
            launcher = null;
            if (greeted) {
                reader.accept(new LauncherEvent.Gone());
            }
        }
    }

    private static String readLine(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0 || line.length() == MAX_LINE_BYTES) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString();
    }

    /** It cannot block: an attempt takes a few short lines, and the launcher must answer before the next begins. */
    private void send(String line) {
        SocketChannel channel = launcher;
        try {
            if (channel != null) {
                channel.write(ByteBuffer.wrap((line + "\n").getBytes(US_ASCII)));
            }
        } catch (IOException e) {
            Log.warn("the launcher missed \"" + line + "\": " + e.getMessage());
        }
    }
}
