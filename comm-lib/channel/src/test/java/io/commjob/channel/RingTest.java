package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class RingTest {
    private final MemorySegment file = Arena.ofAuto().allocate(SessionLayout.FILE_BYTES, 128);
    private final RingWriter writer = RingWriter.submissions(file);
    private final RingReader reader = RingReader.submissions(file);

    @Test
    void recordsAndAttachmentsLargerThanTheRingCrossBetweenThreads() {
        int records = 2000;
        Thread.ofPlatform().daemon().start(() -> {
            for (int number = 0; number < records; number++) {
                MemorySegment data = MemorySegment.ofArray(attachment(number));
                for (long offset = 0; offset < data.byteSize(); ) {
                    awaitRoom();
                    offset = writer.publishFragment(data, offset);
                }
                awaitRoom();
                file.set(JAVA_LONG, writer.next() + Submission.VALUE_AT, number);
                writer.publish(Submission.PING);
            }
        });
        for (int number = 0; number < records; number++) {
            long at;
            while ((at = reader.peek()) == RingReader.EMPTY) {
                Thread.yield();
            }
            assertThat(file.get(JAVA_LONG, at + Submission.VALUE_AT)).isEqualTo(number);
            assertThat(Arrays.copyOf(reader.attached(), reader.attachedBytes())).isEqualTo(attachment(number));
            reader.advance();
        }
    }

    @Test
    void aMalformedFragmentDamagesOnlyItsOwnRecord() {
        file.set(JAVA_SHORT, writer.next() + Slot.FRAGMENT_BYTES_AT, (short) (Slot.MAX_FRAGMENT_BYTES + 1));
        writer.publish(Slot.FRAGMENT);
        writer.publish(Submission.PING);
        writer.publish(Submission.PING);
        reader.peek();
        assertThat(reader.isDamaged()).isTrue();
        reader.advance();
        reader.peek();
        assertThat(reader.isDamaged()).isFalse();
    }

    @Test
    void aSleeperIsRungOnce() {
        assertThat(SessionLayout.needsDoorbell(file, SessionLayout.CLIENT_ASLEEP_AT))
                .isFalse();
        SessionLayout.fallAsleep(file, SessionLayout.CLIENT_ASLEEP_AT);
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

    private static byte[] attachment(int number) {
        SplittableRandom random = new SplittableRandom(number);
        byte[] data = new byte[number % 500 == 0 ? 100_000 : random.nextInt(300)];
        random.nextBytes(data);
        return data;
    }
}
