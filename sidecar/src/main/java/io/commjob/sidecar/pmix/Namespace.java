package io.commjob.sidecar.pmix;

import static io.commjob.sidecar.pmix.Pmix.PMIX_ERR_NOT_FOUND;
import static io.commjob.sidecar.pmix.Pmix.PMIX_ERR_NOT_SUPPORTED;
import static io.commjob.sidecar.pmix.Pmix.PMIX_OPERATION_SUCCEEDED;
import static io.commjob.sidecar.pmix.Pmix.PMIX_SUCCESS;
import static java.util.stream.Collectors.joining;

import io.commjob.control.protocol.Message.Exchange.Release;
import io.commjob.control.protocol.Message.Peer;
import io.commjob.sidecar.exchange.ExchangeClient;
import io.commjob.sidecar.exchange.RankListener;
import io.commjob.sidecar.exchange.RankSet;
import io.commjob.sidecar.exchange.World;
import io.commjob.sidecar.support.Log;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Answers the library's requests for one run of an MPI program, through the exchange. A script may run several in
 * turn. Each method returns a PMIx status, and calls the reply later if that is PMIX_SUCCESS.
 */
final class Namespace {
    final Map<Integer, RankListener.Connection> connections = new ConcurrentHashMap<>();

    /** How many programs the ranks have run before this one. */
    final int run;

    private final World world;
    private final Peer pod;
    private final String name;
    private final ExchangeClient exchange;
    private final RankListener ranks;

    Namespace(World world, Peer pod, String name, int run, ExchangeClient exchange, RankListener ranks) {
        this.world = world;
        this.pod = pod;
        this.name = name;
        this.run = run;
        this.exchange = exchange;
        this.ranks = ranks;
    }

    int finalized(long proc) {
        connection(proc).finalized();
        return PMIX_OPERATION_SUCCEEDED;
    }

    int abort(long proc, int code, Reply reply) {
        return answer(connection(proc).aborted(code), _ -> reply.withStatus(PMIX_SUCCESS));
    }

    /** Open MPI 5 hands its error messages to the server. If refused, it prints them among the rank's own output. */
    int log(Reply reply) {
        return answer(CompletableFuture.completedFuture(PMIX_ERR_NOT_SUPPORTED), reply::withStatus);
    }

    /** Called when this pod's members have all entered the fence. */
    int fence(long procs, long count, byte[] data, Reply reply) {
        return barrier("pmix fence", members(procs, count), data, release -> reply.withData(joined(release)));
    }

    int constructGroup(String group, long procs, long count, byte[] data, Reply reply) {
        BitSet members = members(procs, count);
        return barrier(
                "pmix group " + group,
                members,
                data,
                release -> reply.withInfos(InfoList.build(infos -> {
                    infos.number(Pmix.PMIX_GROUP_CONTEXT_ID, release.serial(), Pmix.PMIX_SIZE)
                            .procs(
                                    Pmix.PMIX_GROUP_MEMBERSHIP,
                                    name,
                                    members.stream().toArray());
                    if (!release.data().isEmpty()) {
                        infos.bytes(Pmix.PMIX_GROUP_ENDPT_DATA, joined(release));
                    }
                })));
    }

    /** Nothing of a group is kept here. If answered through a callback, libpmix 5.0.8 asks again and frees twice. */
    int destructGroup() {
        return PMIX_OPERATION_SUCCEEDED;
    }

    /** A local rank's addresses, for pods that ask later. */
    int committed(int status, int rank, byte[] data) {
        String value = Base64.getEncoder().encodeToString(data);
        if (status == PMIX_SUCCESS && fits(rank, value)) {
            exchange.publish(addressKey(rank), value);
        }
        return PMIX_SUCCESS;
    }

    /** Another pod's rank's addresses, if no fence has brought them. */
    int fetch(long proc, Reply reply) {
        int rank = Native.rankOf(proc);
        if (!Native.string(proc).equals(name) || rank < 0 || rank >= world.size()) {
            return PMIX_ERR_NOT_FOUND;
        }
        return answer(
                exchange.await(addressKey(rank)),
                value -> reply.withData(Base64.getDecoder().decode(value)));
    }

    /** Lists the process sets. */
    int query(long queries, long count, Reply reply) {
        List<String> keys = new ArrayList<>();
        for (long query = 0; query < count; query++) {
            long key = Native.pointerAt(queries + query * Pmix.QUERY_BYTES);
            for (; key != 0 && Native.pointerAt(key) != 0; key += Long.BYTES) {
                keys.add(Native.string(Native.pointerAt(key)));
            }
        }
        keys.retainAll(List.of(Pmix.PMIX_QUERY_NUM_PSETS, Pmix.PMIX_QUERY_PSET_NAMES));
        if (keys.isEmpty()) {
            return PMIX_ERR_NOT_SUPPORTED;
        }
        String sets = world.roles().stream().map(JobInfo::processSet).collect(joining(","));
        // Also in place of their number, which Open MPI 5.0 asks for and then fails to read. It counts the names.
        reply.withInfos(InfoList.build(infos -> infos.text(Pmix.PMIX_QUERY_PSET_NAMES, sets)));
        return PMIX_SUCCESS;
    }

    private int barrier(String barrier, BitSet members, byte[] data, Consumer<Release> reply) {
        BitSet local = new BitSet();
        local.set(pod.firstRank(), pod.firstRank() + pod.ranks());
        local.and(members);
        if (local.isEmpty()) {
            return PMIX_ERR_NOT_SUPPORTED;
        }
        String value = Base64.getEncoder().encodeToString(data);
        // The library would go on without a rank that has died. The attempt is ending, so the others just wait.
        if (ranks.anyLeft() || !fits(local.nextSetBit(0), value)) {
            return PMIX_SUCCESS;
        }
        return answer(exchange.arrive(barrier, RankSet.format(members), RankSet.format(local), value), reply);
    }

    private boolean fits(int rank, String value) {
        if (value.length() > ExchangeClient.MAX_VALUE_CHARS) {
            ranks.failed(rank, "has more than " + (ExchangeClient.MAX_VALUE_CHARS >> 20) + " MiB of PMIx data to send");
        }
        return value.length() <= ExchangeClient.MAX_VALUE_CHARS;
    }

    /** On the library's thread for blocking calls, so that no reply can follow the namespace's removal. */
    private <T> int answer(CompletableFuture<T> result, Consumer<T> reply) {
        var _ = result.thenAcceptAsync(
                        value -> {
                            if (equals(Upcalls.current)) {
                                reply.accept(value);
                            }
                        },
                        Library.THREAD)
                .exceptionally(fault -> {
                    Log.warn("a PMIx request failed", fault);
                    ranks.failed(pod.firstRank(), "cannot be answered by PMIx: " + fault.getMessage());
                    return null;
                });
        return PMIX_SUCCESS;
    }

    /** Empty if any of them is not of this job. */
    private BitSet members(long procs, long count) {
        BitSet members = new BitSet();
        for (long proc = procs; proc < procs + count * Pmix.PROC_BYTES; proc += Pmix.PROC_BYTES) {
            int rank = Native.rankOf(proc);
            if (!Native.string(proc).equals(name) || rank >= world.size() || (rank < 0 && rank != Pmix.RANK_WILDCARD)) {
                return new BitSet();
            }
            members.set(Math.max(rank, 0), rank < 0 ? world.size() : rank + 1);
        }
        return members;
    }

    private RankListener.Connection connection(long proc) {
        return Objects.requireNonNull(connections.get(Native.rankOf(proc)));
    }

    private String addressKey(int rank) {
        return "pmix " + run + " " + rank;
    }

    private static byte[] joined(Release release) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        release.data().forEach(part -> all.writeBytes(Base64.getDecoder().decode(part)));
        return all.toByteArray();
    }
}
