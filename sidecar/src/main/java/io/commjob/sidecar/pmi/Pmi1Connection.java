package io.commjob.sidecar.pmi;

import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;

/** A rank's connection in PMI 1.2, which is 1.1 with the barriers of groups that MPI sessions need. */
record Pmi1Connection(PmiRank client, PmiWriter out) {
    private static final String UNSUPPORTED = " rc=-1 msg=not_supported_by_CommJob";

    /** Begins after the client's initack, and ends with an exception. */
    void serve(InputStream in) throws IOException {
        out.version1("cmd=initack");
        out.version1("cmd=set size=" + client.server.world.size());
        out.version1("cmd=set rank=" + client.rank);
        out.version1("cmd=set debug=0");
        while (true) {
            PmiCommand command = PmiCommand.readVersion1(in);
            if (command.fields().containsKey("mcmd")) {
                refuseSpawn(in);
            } else {
                handle(command);
            }
        }
    }

    private void handle(PmiCommand command) throws ProtocolException {
        PmiServer server = client.server;
        switch (command.name()) {
            case "init" -> out.version1("cmd=response_to_init pmi_version=1 pmi_subversion=2 rc=0");
            case "get_maxes" ->
                out.version1("cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=" + PmiRank.MAX_VALUE_CHARS + " rc=0");
            case "get_appnum" -> out.version1("cmd=appnum appnum=" + server.applicationNumber() + " rc=0");
            case "get_my_kvsname" -> out.version1("cmd=my_kvsname kvsname=" + server.address.namespace() + " rc=0");
            case "get_universe_size" -> out.version1("cmd=universe_size size=" + server.world.size() + " rc=0");
            case "put" -> {
                client.put("", command);
                out.version1("cmd=put_result rc=0 msg=success");
            }
            case "get" ->
                out.later(
                        server.get(command.text("key")),
                        found -> out.version1(found.map(value -> "cmd=get_result rc=0 msg=success value=" + value)
                                .orElse("cmd=get_result rc=-1 msg=key_not_found value=unknown")));
            case "barrier_in" -> barrier(command);
            case "finalize" -> {
                client.connection.finalized();
                out.version1("cmd=finalize_ack rc=0");
            }
            case "abort" -> client.abort(command.number("exitcode"));
            case "publish_name" -> out.version1("cmd=publish_result" + UNSUPPORTED);
            case "unpublish_name" -> out.version1("cmd=unpublish_result" + UNSUPPORTED);
            case "lookup_name" -> out.version1("cmd=lookup_result" + UNSUPPORTED);
            default -> throw command.unknown();
        }
    }

    private void barrier(PmiCommand command) throws ProtocolException {
        String[] groupAndTag = command.fields().getOrDefault("group", "WORLD").split(":", 2);
        String tag = groupAndTag.length == 2 ? groupAndTag[1] : "0";
        out.later(client.barrier(groupAndTag[0], tag), _ -> out.version1("cmd=barrier_out tag=" + tag + " rc=0"));
    }

    /** Each program of a spawn comes as a block with one field in each line, and only the last block is answered. */
    private void refuseSpawn(InputStream in) throws IOException {
        String total = "";
        String soFar = "";
        for (PmiCommand line = PmiCommand.readVersion1(in);
                !line.fields().containsKey("endcmd");
                line = PmiCommand.readVersion1(in)) {
            total = line.fields().getOrDefault("totspawns", total);
            soFar = line.fields().getOrDefault("spawnssofar", soFar);
        }
        if (soFar.equals(total)) {
            out.version1("cmd=spawn_result" + UNSUPPORTED);
        }
    }
}
