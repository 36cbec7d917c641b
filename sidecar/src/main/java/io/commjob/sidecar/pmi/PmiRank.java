package io.commjob.sidecar.pmi;

import io.commjob.sidecar.exchange.RankListener;
import io.commjob.sidecar.exchange.RankSet;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.Socket;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;

/** What a rank's requests mean, in either version of PMI. */
final class PmiRank {
    static final int MAX_KEY_CHARS = 256;

    /** Old clients have buffers of this size, whatever the server says. */
    static final int MAX_VALUE_CHARS = 1024;

    final PmiServer server;
    final int rank;
    final RankListener.Connection connection;
    private final Socket socket;

    PmiRank(PmiServer server, int rank, RankListener.Connection connection, Socket socket) {
        this.server = server;
        this.rank = rank;
        this.connection = connection;
        this.socket = socket;
    }

    /** {@code scope} keeps a pod's own keys apart from the job's. */
    void put(String scope, PmiCommand command) throws ProtocolException {
        String key = command.text("key");
        String value = command.text("value");
        // Escapes may double a value.
        if (key.length() > MAX_KEY_CHARS || value.length() > 2 * MAX_VALUE_CHARS) {
            throw new ProtocolException(
                    "a key may have %d characters, and a value %d".formatted(MAX_KEY_CHARS, MAX_VALUE_CHARS));
        }
        if (scope.isEmpty()) {
            server.exchange.put(key, value);
        } else {
            server.exchange.publish(scope + key, value);
        }
    }

    /** The group is WORLD, NODE or a list of ranks. */
    CompletableFuture<?> barrier(String group, String tag) throws ProtocolException {
        String members = switch (group) {
            case "WORLD" -> server.world.allRanks();
            case "NODE" -> RankSet.range(server.pod.firstRank(), server.pod.ranks());
            default -> listed(group);
        };
        return server.exchange.arrive("pmi " + tag, members, String.valueOf(rank), "");
    }

    /** The library then waits for its connection to close, or to be killed. */
    void abort(int code) {
        var _ = connection.aborted(code).thenRun(() -> {
            try {
                socket.shutdownOutput();
            } catch (IOException e) {
                // It has exited already.
            }
        });
    }

    private String listed(String group) throws ProtocolException {
        try {
            BitSet members = RankSet.parse(group, server.world.size());
            if (members.get(rank)) {
                return RankSet.format(members);
            }
        } catch (IllegalArgumentException e) {
            // Refused below.
        }
        throw new ProtocolException("a barrier's group must list ranks of the job, with the caller among them");
    }
}
