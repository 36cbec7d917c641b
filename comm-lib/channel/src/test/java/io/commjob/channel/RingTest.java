package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class RingTest {
    private final MemorySegment file = Arena.ofAuto().allocate(SessionLayout.FILE_BYTES, 128);
    private final Fields record = new Fields(Slot.BYTES);
    private final RingWriter writer = new RingWriter(file, Ring.SUBMISSIONS);
    private final RingReader reader = new RingReader(file, Ring.SUBMISSIONS);

    @Test
    void recordsAndPayloadsLargerThanTheRingCrossBetweenThreads() {
        int records = 2000;
        Thread.ofPlatform().daemon().start(() -> {
            for (int number = 0; number < records; number++) {
                MemorySegment data = MemorySegment.ofArray(payload(number));
                for (long offset = 0; offset < data.byteSize(); ) {
                    awaitRoom();
                    offset = writer.publishFragment(data, offset);
                }
                awaitRoom();
                record.setLong(Submission.VALUE_AT, number);
                writer.publish(Submission.PING, record);
            }
        });
        for (int number = 0; number < records; number++) {
            while (!reader.peek()) {
                Thread.yield();
            }
            assertThat(reader.record().getLong(Submission.VALUE_AT)).isEqualTo(number);
            assertThat(Arrays.copyOf(reader.payload(), reader.payloadBytes())).isEqualTo(payload(number));
            reader.advance();
        }
    }

    @Test
    void aMalformedFragmentAffectsOnlyItsOwnRecord() {
        writer.stamp(Slot.FRAGMENT, Slot.MAX_FRAGMENT_BYTES + 1);
        writer.publish(Submission.PING, record);
        writer.publish(Submission.PING, record);
        reader.peek();
        assertThat(reader.isMalformed()).isTrue();
        reader.advance();
        reader.peek();
        assertThat(reader.isMalformed()).isFalse();
    }

    @Test
    void fieldsHaveTheLayoutThatTheCClientReads() {
        record.setLong(16, -1);
        record.setByte(17, 0x180);
        record.setInt(20, -2);
        writer.publish(Submission.PING, record);

        MemorySegment slot = file.asSlice(SessionLayout.SUBMISSIONS_AT);
        assertThat(slot.get(JAVA_INT, Slot.STAMP_AT)).isEqualTo(1);
        assertThat(slot.get(JAVA_SHORT, Slot.TYPE_AT)).isEqualTo(Submission.PING);
        assertThat(slot.asSlice(16, 8).toArray(JAVA_BYTE)).containsExactly(-1, -128, -1, -1, -2, -1, -1, -1);
        assertThat(reader.peek()).isTrue();
        assertThat(reader.record().getByte(17)).isEqualTo(0x80);
        assertThat(reader.record().getInt(20)).isEqualTo(-2);
    }

    @Test
    void aSleepingSideNeedsOneDoorbell() {
        assertThat(SessionLayout.needsDoorbell(file, SessionLayout.CLIENT_ASLEEP_AT))
                .isFalse();
        SessionLayout.announceSleep(file, SessionLayout.CLIENT_ASLEEP_AT);
        assertThat(SessionLayout.needsDoorbell(file, SessionLayout.CLIENT_ASLEEP_AT))
                .isTrue();
        assertThat(SessionLayout.needsDoorbell(file, SessionLayout.CLIENT_ASLEEP_AT))
                .isFalse();
    }

    private void awaitRoom() {
        while (!writer.hasRoom(1)) {
            Thread.yield();
        }
    }

    private static byte[] payload(int number) {
        SplittableRandom random = new SplittableRandom(number);
        byte[] data = new byte[number % 500 == 0 ? 100_000 : random.nextInt(300)];
        random.nextBytes(data);
        return data;
    }
}
