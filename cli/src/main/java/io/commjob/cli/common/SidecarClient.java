package io.commjob.cli.common;

import io.commjob.control.status.HttpApi;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;

/** Reads a sidecar's HTTP port on this machine, never through a proxy. */
public record SidecarClient(int port, String token) {
    public static final String LOOPBACK = "127.0.0.1";

    public SidecarClient(int port) {
        this(port, "");
    }

    public byte[] get(String path, Duration timeout) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)
                URI.create("http://" + LOOPBACK + ":" + port + path).toURL().openConnection(Proxy.NO_PROXY);
        int timeoutMs = Math.clamp(timeout.toMillis(), 1, Integer.MAX_VALUE);
        connection.setRequestProperty(HttpApi.TOKEN_HEADER, token);
        connection.setConnectTimeout(timeoutMs);
        connection.setReadTimeout(timeoutMs);
        try (InputStream body = connection.getInputStream()) {
            return body.readAllBytes();
        } catch (IOException e) {
            // After an error reply the connection would stay open and unused.
            connection.disconnect();
            throw e;
        }
    }
}
