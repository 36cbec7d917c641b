package io.commjob.sidecar.pmi;

import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A rank's connection in PMI-2. */
record Pmi2Connection(PmiRank client, PmiWriter out) {
    /** Begins with the client's fullinit, and ends with an exception. */
    void serve(PmiCommand fullInit, InputStream in) throws IOException {
        PmiServer server = client.server;
        reply(
                fullInit,
                "pmi-version=2;pmi-subversion=0;rank=" + client.rank + ";size="
                        + server.world.size() + ";appnum=" + server.applicationNumber()
                        + ";debugged=FALSE;pmiverbose=FALSE;rc=0;");
        while (true) {
            handle(PmiCommand.readVersion2(in));
        }
    }

    private void handle(PmiCommand command) throws ProtocolException {
        PmiServer server = client.server;
        switch (command.name()) {
            case "job-getid" -> reply(command, "jobid=" + server.address.namespace() + ";rc=0;");
            case "kvs-put", "info-putnodeattr" -> {
                client.put(command.name().equals("kvs-put") ? "" : podScope(), command);
                reply(command, "rc=0;");
            }
            case "kvs-get" -> replyWithValue(command, server.exchange.get(command.text("key")));
            case "info-getjobattr" -> replyWithValue(command, jobAttribute(command.text("key")));
            case "info-getnodeattr" -> replyWithValue(command, podAttribute(command));
            case "kvs-fence" -> out.later(client.barrier("WORLD", "0"), _ -> reply(command, "rc=0;"));
            case "finalize" -> {
                client.connection.finalized();
                reply(command, "rc=0;");
            }
            case "abort" -> client.abort(command.fields().containsKey("exitcode") ? command.number("exitcode") : 1);
            case "spawn", "job-connect", "job-disconnect", "name-publish", "name-unpublish", "name-lookup" ->
                reply(command, "rc=-1;errmsg=not supported by CommJob;");
            default -> throw command.unknown();
        }
    }

    private CompletableFuture<Optional<String>> jobAttribute(String key) {
        return key.equals("universeSize")
                ? CompletableFuture.completedFuture(Optional.of(String.valueOf(client.server.world.size())))
                : client.server.get(key);
    }

    private CompletableFuture<Optional<String>> podAttribute(PmiCommand command) throws ProtocolException {
        String key = podScope() + command.text("key");
        return Boolean.parseBoolean(command.fields().get("wait"))
                ? client.server.exchange.await(key).thenApply(Optional::of)
                : client.server.exchange.get(key);
    }

    private String podScope() {
        return "pod " + client.server.pod.firstRank() + " ";
    }

    private void replyWithValue(PmiCommand command, CompletableFuture<Optional<String>> result) {
        out.later(
                result,
                found -> reply(
                        command,
                        found.map(value -> "found=TRUE;value=" + value + ";rc=0;")
                                .orElse("found=FALSE;rc=0;")));
    }

    /** A client with several threads matches replies by their thrid. */
    private void reply(PmiCommand command, String fields) {
        String thread = command.fields().get("thrid");
        out.version2("cmd=" + command.name() + "-response;" + (thread == null ? "" : "thrid=" + thread + ";") + fields);
    }
}
