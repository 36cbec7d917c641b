package io.commjob.sidecar.launcher;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.commjob.control.settings.PodShape;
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
public final class LauncherSocket implements Launcher {
    private static final int MAX_LINE_BYTES = 8192;

    private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private volatile @Nullable SocketChannel launcher;

    public LauncherSocket(Path socket) throws IOException {
        Files.deleteIfExists(socket);
        server.bind(UnixDomainSocketAddress.of(socket));
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    @Override
    public void listen(Consumer<LauncherEvent> consumer) {
        Thread.ofVirtual().name("launcher").start(() -> {
            while (server.isOpen()) {
                serveOne(consumer);
            }
        });
    }

    @Override
    public void run(int attempt, String masterAddress, Duration grace, PodShape shape) {
        send("run " + startWords(attempt, masterAddress, grace, shape));
    }

    @Override
    public void check(int attempt, String masterAddress, Duration grace, PodShape shape) {
        send("check " + startWords(attempt, masterAddress, grace, shape));
    }

    @Override
    public void stop(Duration delay) {
        send("stop " + delay.toMillis());
    }

    @Override
    public void warn(String text) {
        send("warn " + text);
    }

    @Override
    public void finish() {
        send("finish");
    }

    @Override
    public void ping() {
        send("ping");
    }

    @Override
    public void disconnect() {
        SocketChannel channel = launcher;
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            Log.warn("cannot close the launcher's socket: " + e.getMessage());
        }
    }

    private static String startWords(int attempt, String masterAddress, Duration grace, PodShape shape) {
        return attempt + " " + masterAddress + " " + Math.min(grace.toMillis(), Integer.MAX_VALUE) + " "
                + shape.firstRank() + " " + shape.index();
    }

    private void serveOne(Consumer<LauncherEvent> consumer) {
        boolean helloReceived = false;
        try (SocketChannel channel = server.accept()) {
            InputStream in = new BufferedInputStream(Channels.newInputStream(channel));
            while (true) {
                LauncherEvent event =
                        LauncherEvent.parse(readLine(in)).orElseThrow(() -> new IOException("not a launcher"));
                if ((event == LauncherEvent.State.READY) == helloReceived) {
                    throw new IOException("out of order");
                }
                helloReceived = true;
                launcher = channel;
                consumer.accept(event);
            }
        } catch (IOException closed) {
            launcher = null;
            if (helloReceived) {
                consumer.accept(LauncherEvent.State.DISCONNECTED);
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

    /** Never blocks: the lines are short, and a launcher that reads none is disconnected after a few. */
    private void send(String line) {
        SocketChannel channel = launcher;
        try {
            if (channel != null) {
                channel.write(ByteBuffer.wrap((line + "\n").getBytes(US_ASCII)));
            }
        } catch (IOException e) {
            // The launcher has gone, which the reading thread reports.
        }
    }
}
