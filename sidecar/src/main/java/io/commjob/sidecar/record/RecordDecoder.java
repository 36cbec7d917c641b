package io.commjob.sidecar.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.channel.RankRecord;
import io.commjob.control.protocol.RankGroups;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Decodes a copy of a rank's record. The app wrote it, and may have been writing meanwhile, so any bytes must do. */
final class RecordDecoder {
    private final ByteBuffer bytes;
    private final int jobSize;
    private final long nowNs;
    private final Map<Long, String> groupNames = new HashMap<>();

    RecordDecoder(ByteBuffer bytes, int jobSize, long nowNs) {
        this.bytes = bytes;
        this.jobSize = jobSize;
        this.nowNs = nowNs;
    }

    /** If the writer has ended, the calls that it left pending count as failed. */
    RecordedRank decode(int jobRank, int maxFinished, boolean writerEnded) {
        List<RankGroups.Group> groups = groups();
        List<LibraryCall> finished = new ArrayList<>(finished(maxFinished));
        List<LibraryCall> pending = IntStream.range(0, RankRecord.PENDING)
                .map(slot -> RankRecord.PENDING_AT + slot * RankRecord.PENDING_BYTES)
                .filter(this::holdsCall)
                .mapToObj(at -> call(at, RankRecord.PENDING_BYTES, writerEnded ? nowNs : 0, writerEnded))
                .sorted(Comparator.comparingLong(LibraryCall::startNs))
                .toList();
        if (writerEnded) {
            finished.addAll(pending);
        }
        int rank = bytes.getInt(RankRecord.RANK_AT);
        return new RecordedRank(
                isRank(rank) ? rank : jobRank,
                groups,
                groupNames,
                writerEnded ? List.of() : pending,
                finished,
                Math.max(0, bytes.getLong(RankRecord.COLLECTIVE_NS_AT)));
    }

    private List<RankGroups.Group> groups() {
        List<RankGroups.Group> groups = new ArrayList<>();
        for (int slot = 0; slot < RankRecord.GROUPS; slot++) {
            int at = RankRecord.GROUPS_AT + slot * RankRecord.GROUP_BYTES;
            long id = bytes.getLong(at + RankRecord.GROUP_ID_AT);
            if (id != 0) {
                groupNames.put(id, text(at + RankRecord.GROUP_NAME_AT, RankRecord.GROUP_NAME_BYTES));
                groups.add(new RankGroups.Group(
                        id,
                        bytes.getInt(at + RankRecord.GROUP_SIZE_AT),
                        bytes.getLong(at + RankRecord.GROUP_ENTERED_AT)));
            }
        }
        return groups;
    }

    private List<LibraryCall> finished(int max) {
        long count = Math.max(0, bytes.getLong(RankRecord.FINISHED_COUNT_AT));
        List<LibraryCall> calls = new ArrayList<>();
        for (long number = Math.max(0, count - Math.min(max, RankRecord.FINISHED)); number < count; number++) {
            int at = RankRecord.FINISHED_AT + (int) (number % RankRecord.FINISHED) * RankRecord.FINISHED_BYTES;
            if (holdsCall(at)) {
                long endNs = Math.clamp(bytes.getLong(at + RankRecord.CALL_END_NS_AT), startNs(at), nowNs);
                boolean failed = bytes.getShort(at + RankRecord.CALL_FAILED_AT) != 0;
                calls.add(call(at, RankRecord.FINISHED_BYTES, endNs, failed));
            }
        }
        return calls;
    }

    private long startNs(int at) {
        return bytes.getLong(at + RankRecord.CALL_START_NS_AT);
    }

    private boolean holdsCall(int at) {
        return startNs(at) > 0 && startNs(at) <= nowNs;
    }

    private LibraryCall call(int at, int slotBytes, long endNs, boolean failed) {
        int room = (slotBytes - RankRecord.CALL_PEERS_AT) / Integer.BYTES;
        List<Integer> peers = IntStream.range(0, Math.min(room, bytes.getShort(at + RankRecord.CALL_PEER_COUNT_AT)))
                .map(index -> bytes.getInt(at + RankRecord.CALL_PEERS_AT + index * Integer.BYTES))
                .filter(this::isRank)
                .boxed()
                .toList();
        long group = bytes.getLong(at + RankRecord.CALL_GROUP_AT);
        return new LibraryCall(
                operation(at + RankRecord.CALL_OPERATION_AT),
                operation(at + RankRecord.CALL_ORIGIN_AT),
                bytes.getShort(at + RankRecord.CALL_KIND_AT),
                group,
                groupNames.getOrDefault(group, ""),
                bytes.getLong(at + RankRecord.CALL_SEQUENCE_OR_TAG_AT),
                Math.max(0, bytes.getLong(at + RankRecord.CALL_BYTES_AT)),
                peers,
                startNs(at),
                endNs,
                failed);
    }

    private boolean isRank(int rank) {
        return rank >= 0 && rank < jobSize;
    }

    private String operation(int fieldAt) {
        int number = bytes.getChar(fieldAt);
        String name = number < RankRecord.OPERATIONS
                ? text(RankRecord.OPERATIONS_AT + number * RankRecord.OPERATION_BYTES, RankRecord.OPERATION_BYTES)
                : "";
        return name.isEmpty() ? "(unnamed)" : name;
    }

    private String text(int at, int fieldBytes) {
        int length = 0;
        while (length < fieldBytes && bytes.get(at + length) != 0) {
            length++;
        }
        return UTF_8.decode(bytes.slice(at, length)).toString().replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
    }
}
