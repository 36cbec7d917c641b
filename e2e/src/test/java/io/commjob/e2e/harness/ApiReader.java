package io.commjob.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Reads from the API server through the cluster's {@code kubectl proxy}. A kubectl for each poll would take a core. */
final class ApiReader {
    record Response(String path, int code, String body) {
        /** The body of a response that must be a success. */
        String required() {
            if (code != 200) {
                throw new AssertionError("GET " + path + " answered " + code + ": " + body);
            }
            return body;
        }
    }

    private record Resource(String apiVersion, String plural, boolean namespaced) {
        String path(String namespace) {
            String root = apiVersion.contains("/") ? "/apis/" : "/api/";
            return root + apiVersion + (namespaced ? "/namespaces/" + namespace : "") + "/" + plural;
        }
    }

    private final Path socket;
    private final Supplier<String> apiResources;
    private final Map<String, Resource> resources = new ConcurrentHashMap<>();

    /** The supplier gives the table of {@code kubectl api-resources}, without its heading. */
    ApiReader(Path socket, Supplier<String> apiResources) {
        this.socket = socket;
        this.apiResources = apiResources;
    }

    /** The path of all objects of a kind, which is named in the singular or the plural. */
    String pathOf(String kind, String namespace) {
        if (!resources.containsKey(kind)) {
            discover();
        }
        Resource resource = resources.get(kind);
        if (resource == null) {
            throw new AssertionError("The API server does not serve " + kind);
        }
        return resource.path(namespace);
    }

    /** The API server ends a request after a minute, and the test's own timeout interrupts the read. */
    Response get(String path) {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            // With HTTP/1.0 the body is not chunked, and ends when the connection does.
            String request = "GET " + path + " HTTP/1.0\r\nHost: localhost\r\n\r\n";
            Channels.newOutputStream(channel).write(request.getBytes(UTF_8));
            String response = new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
            int code = Integer.parseInt(response.split(" ", 3)[1]);
            return new Response(path, code, response.split("\r\n\r\n", 2)[1]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The columns are NAME, SHORTNAMES (may be empty), APIVERSION, NAMESPACED and KIND. The core group comes first. */
    private void discover() {
        apiResources.get().lines().map(line -> line.split(" +", -1)).forEach(row -> {
            int kind = row.length - 1;
            Resource resource = new Resource(row[kind - 2], row[0], Boolean.parseBoolean(row[kind - 1]));
            resources.putIfAbsent(resource.plural(), resource);
            resources.putIfAbsent(row[kind].toLowerCase(Locale.ROOT), resource);
        });
    }
}
