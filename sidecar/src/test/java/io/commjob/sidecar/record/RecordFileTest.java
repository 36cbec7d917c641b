package io.commjob.sidecar.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.channel.RankRecord;
import io.commjob.control.status.CollectiveBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The reader against files that no well-behaved writer leaves. The tests of MPI programs have the real writer. */
class RecordFileTest {
    private static final int JOB_RANK = 2;
    private static final int JOB_SIZE = 4;

    @TempDir
    Path folder;

    @Test
    void aRecordThatNobodyWritesShowsNothing() throws IOException {
        try (RecordFile file = create()) {
            assertThat(file.calls(8)).isEmpty();
            assertThat(file.collectiveBytes()).isEmpty();
        }
    }

    @Test
    void aCallThatItsProcessDiedInIsNotPendingAndStaysReadableAfterClosing() throws IOException {
        RecordFile file = create();
        byte[] bytes = new byte[RankRecord.BYTES];
        withCalls(bytes)
                .putInt(RankRecord.RANK_AT, 1)
                .putLong(RankRecord.LIBRARY_BYTES_AT, 96)
                .put(RankRecord.OPERATIONS_AT, "all_reduce".getBytes(UTF_8))
                .putLong(RankRecord.GROUPS_AT + RankRecord.GROUP_ID_AT, 77)
                .put(RankRecord.GROUPS_AT + RankRecord.GROUP_NAME_AT, "two\nlines".getBytes(UTF_8))
                .putLong(RankRecord.PENDING_AT + RankRecord.CALL_START_NS_AT, System.nanoTime())
                .putLong(RankRecord.PENDING_AT + RankRecord.CALL_GROUP_AT, 77)
                .putLong(RankRecord.PENDING_AT + RankRecord.CALL_SEQUENCE_OR_TAG_AT, 5)
                .putShort(RankRecord.PENDING_AT + RankRecord.CALL_KIND_AT, (short) RankRecord.KIND_COLLECTIVE);
        Files.write(path(), bytes, WRITE);
        file.close();
        Files.delete(path());

        RecordedRank rank = file.calls(8).orElseThrow();
        assertThat(rank.rank()).isEqualTo(1);
        assertThat(rank.pending()).isEmpty();
        assertThat(rank.last().orElseThrow().describe()).isEqualTo("all_reduce #5 on two?lines");
        assertThat(rank.last().orElseThrow().failed()).isTrue();
        assertThat(file.collectiveBytes()).contains(new CollectiveBytes(0, 96));
    }

    @Test
    void anyBytesGiveRanksOfTheJobAndPrintableText() throws IOException {
        Random random = new Random(1);
        int calls = 0;
        try (RecordFile file = create()) {
            for (int trial = 0; trial < 50; trial++) {
                byte[] noise = new byte[RankRecord.BYTES];
                random.nextBytes(noise);
                ByteBuffer bytes = withCalls(noise);
                for (int at = RankRecord.PENDING_AT; at < RankRecord.BYTES; at += RankRecord.FINISHED_BYTES) {
                    bytes.putLong(at + RankRecord.CALL_START_NS_AT, 1 + random.nextInt(1000));
                }
                Files.write(path(), noise, WRITE);

                RecordedRank rank = file.calls(RankRecord.FINISHED).orElseThrow();
                assertThat(rank.rank()).isEqualTo(JOB_RANK);
                for (LibraryCall call : rank.finished()) {
                    assertThat(call.describe()).doesNotContainPattern("\\p{Cc}");
                    assertThat(call.peers()).allMatch(peer -> peer >= 0 && peer < JOB_SIZE);
                    assertThat(call.endNs()).isGreaterThanOrEqualTo(call.startNs());
                    calls++;
                }
            }
        }
        assertThat(calls).isGreaterThan(1000);
    }

    @Test
    void aTruncatedRecordShowsNothing() throws IOException {
        try (RecordFile file = create()) {
            Files.write(path(), withCalls(new byte[RankRecord.GROUPS_AT]).array());

            assertThat(file.calls(8)).isEmpty();
        }
    }

    private static ByteBuffer withCalls(byte[] bytes) {
        return ByteBuffer.wrap(bytes)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(RankRecord.CONTENT_AT, RankRecord.CONTENT_CALLS);
    }

    private RecordFile create() throws IOException {
        return new RecordFile(path(), JOB_RANK, JOB_SIZE, false);
    }

    private Path path() {
        return folder.resolve("record");
    }
}
