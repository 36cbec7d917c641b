package io.commjob.engine;

import static io.commjob.client.DataType.INT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import io.commjob.channel.Submission;
import io.commjob.client.Buffer;
import io.commjob.client.Session;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.harness.RawClient;
import io.commjob.engine.harness.TestJob;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Two ranks submit random descriptors, mostly of plausible values so that many pass the checks. Each must be answered,
 * none may touch memory that it has not leased, and in the end nothing is held.
 */
class DescriptorFuzzTest {
    private static final int ROUNDS = 20;
    private static final int SUBMISSIONS = 300;
    private static final int LAST_REQUEST = Limits.MAX_REQUESTS - 1;
    private static final long[] EDGES = {-1, -8, 3, 4095, 4097, 1L << 31, 1L << 49, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final long[] SIZES = {0, 8, 8, 16, 16, 32, 100_000};
    private static final short[] TYPES = {
        0, 2, 3, 4, 5, 6, 6, 6, 6, 7, 7, 8, 8, 9, 13, 14, 15, 16, 17, 17, 18, 18, 19, 20, 21
    };

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void everyDescriptorIsAnsweredAndStaysInsideItsLease(long seed) throws IOException {
        SplittableRandom random = new SplittableRandom(seed);
        int[] pods = seed % 2 == 0 ? new int[] {2} : new int[] {1, 1};
        int accepted = 0;
        try (TestJob job = TestJob.pods(pods).seed(seed).start();
                Session bystander = job.open(0)) {
            for (int round = 0; round < ROUNDS; round++) {
                try (Buffer below = canary(bystander);
                        RawClient zero = new RawClient(job.directory(0), 0);
                        RawClient one = new RawClient(job.directory(pods.length - 1), 1)) {
                    List<Long> handles = new ArrayList<>();
                    List<Fuzzer> ranks =
                            List.of(new Fuzzer(zero, handles, round, 0), new Fuzzer(one, handles, round, 1));
                    try (Buffer above = canary(bystander)) {
                        for (int request = 0; request < SUBMISSIONS; request++) {
                            long shared = random.nextLong();
                            for (Fuzzer rank : ranks) {
                                rank.submit(
                                        request,
                                        new SplittableRandom(random.nextInt(20) == 0 ? random.nextLong() : shared));
                            }
                        }
                        ranks.forEach(Fuzzer::closeSession);
                        for (Fuzzer rank : ranks) {
                            accepted += rank.awaitAllAnswers();
                        }
                        assertThat(below.segment().toArray(ValueLayout.JAVA_BYTE))
                                .containsOnly(0x5A);
                        assertThat(above.segment().toArray(ValueLayout.JAVA_BYTE))
                                .containsOnly(0x5A);
                    }
                }
            }
            await().untilAsserted(() ->
                    assertThat(job.engine(0).snapshot().ranks()).allMatch(rank -> rank.arenaBytesUsed() == 0));
            assertThat(job.engine(0).snapshot().calls())
                    .filteredOn(calls -> calls.completed() > 0)
                    .extracting(EngineSnapshot.Calls::operation)
                    .contains("send", "receive", "put", "get", "flush", "revoke", "broadcast");
        }
        assertThat(accepted).isGreaterThan(ROUNDS * SUBMISSIONS / 5);
    }

    private static Buffer canary(Session session) {
        Buffer buffer = session.allocate(INT8, 4096);
        buffer.segment().fill((byte) 0x5A);
        return buffer;
    }

    private static final class Fuzzer {
        private final RawClient client;
        private final List<Long> handles;
        private final List<Long> attachments = new ArrayList<>();
        private final List<Long> leases = new ArrayList<>();
        private final List<Long> communicators = new ArrayList<>();
        private final Map<Integer, Short> unanswered = new HashMap<>();
        private final int rank;
        private int accepted;

        Fuzzer(RawClient client, List<Long> handles, int round, int rank) {
            this.client = client;
            this.handles = handles;
            this.rank = rank;
            leases.addAll(
                    List.of(client.allocate(4096), client.allocate(200_000), Submission.BOUNCE, Submission.STREAM));
            for (int i = 0; i < 3; i++) {
                communicators.add((long) client.attach(MemorySegment.ofArray(new int[] {0, 1, round, i}))
                        .withInt(Submission.COMMUNICATOR_AT, Submission.NO_PARENT)
                        .withLong(Submission.VALUE_AT, 2)
                        .call(Submission.CREATE)
                        .value());
            }
            communicators.add((long) client.communicator(rank));
        }

        void submit(int request, SplittableRandom random) {
            short type = TYPES[random.nextInt(TYPES.length)];
            boolean frees = type == Submission.FREE || type == Submission.RELEASE || type == Submission.DETACH;
            if (frees && random.nextInt(8) != 0) {
                type = Submission.PING;
            }
            int longs = type == Submission.COLLECTIVE ? 4 * random.nextInt(3) : 3 * random.nextInt(3);
            client.attach(MemorySegment.ofArray(LongStream.generate(() -> mostly(random, random.nextInt(3)))
                    .limit(random.nextInt(30) == 0 ? random.nextInt(20) : longs)
                    .toArray()));
            // One-sided calls keep to a communicator that no mismatch spoils.
            long communicator =
                    type >= Submission.EXPOSE ? communicators.getFirst() : pick(random, communicators.subList(1, 4));
            client.withInt(Submission.REQUEST_AT, request)
                    .withInt(Submission.COMMUNICATOR_AT, (int) mostly(random, communicator))
                    .withByte(Submission.KIND_AT, random.nextInt(17))
                    .withByte(Submission.ELEMENT_AT, random.nextInt(6) == 0 ? random.nextInt(12) : 3)
                    .withByte(Submission.OPERATOR_AT, random.nextInt(9))
                    .withByte(Submission.FLAGS_AT, random.nextInt(3) == 0 ? random.nextInt(256) : longs / 4 * 3)
                    .withInt(Submission.PEER_AT, (int)
                            mostly(random, type == Submission.COLLECTIVE ? random.nextInt(2) : 1 - rank))
                    .withInt(Submission.TAG_AT, (int) mostly(random, 0))
                    .withLong(Submission.TIMEOUT_MS_AT, mostly(random, 0))
                    .withLong(Submission.VALUE_AT, mostly(random, value(type, random)));
            for (int at : new int[] {Submission.INPUT_AT, Submission.OUTPUT_AT}) {
                client.withOperand(
                        at,
                        random.nextInt(40) == 0 ? Long.MAX_VALUE : pick(random, leases),
                        mostly(random, 8L * random.nextInt(512)),
                        mostly(random, SIZES[random.nextInt(SIZES.length)]));
            }
            unanswered.put(request, type);
            client.submit(type);
            if (random.nextInt(10) == 0) {
                client.withInt(Submission.REQUEST_AT, random.nextInt(request + 1))
                        .submit(Submission.CANCEL);
            }
            client.withInt(Submission.REQUEST_AT, LAST_REQUEST).submit(Submission.PING);
            while (takeAnswer() != LAST_REQUEST) {}
        }

        void closeSession() {
            unanswered.put(LAST_REQUEST, Submission.CLOSE);
            client.withInt(Submission.REQUEST_AT, LAST_REQUEST).submit(Submission.CLOSE);
        }

        int awaitAllAnswers() {
            while (!unanswered.isEmpty()) {
                takeAnswer();
            }
            return accepted;
        }

        private int takeAnswer() {
            RawClient.Answer answer = client.nextReply();
            Short type = unanswered.remove(answer.request());
            if (answer.request() == LAST_REQUEST) {
                return LAST_REQUEST;
            }
            assertThat(type).as("the request of " + answer).isNotNull();
            if (answer.error() != Errors.NONE) {
                assertThat(answer.text()).endsWith(".");
                return answer.request();
            }
            accepted++;
            if (type == Submission.EXPOSE) {
                handles.add(answer.value());
            } else if (type == Submission.ATTACH) {
                attachments.add(answer.offset());
            }
            return answer.request();
        }

        private long value(short type, SplittableRandom random) {
            return switch (type) {
                case Submission.FREE -> pick(random, leases);
                case Submission.ATTACH, Submission.REVOKE -> pick(random, handles);
                case Submission.PUT, Submission.GET, Submission.FLUSH, Submission.DETACH -> pick(random, attachments);
                default -> random.nextInt(3);
            };
        }

        private static long pick(SplittableRandom random, List<Long> values) {
            int index = random.nextInt(1000);
            return values.isEmpty() ? 0 : values.get(index % values.size());
        }

        private static long mostly(SplittableRandom random, long plausible) {
            return random.nextInt(30) == 0 ? EDGES[random.nextInt(EDGES.length)] : plausible;
        }
    }
}
