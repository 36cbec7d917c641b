package io.commjob.control.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.commjob.control.status.Cause;
import io.commjob.control.status.CollectiveBytes;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.ControlException;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

class MessageCodecTest {
    private static final Cause CAUSE =
            new Cause(Cause.Kind.RANK_FAILED, "rank 1 \"died\" ☠", 0, "a-0", 1, 137, "SIGKILL", "one\ntwo");
    private static final Message.Peer PEER = new Message.Peer("a-0", "a", "n1", "10.0.0.1", 0, 2, "AAEC");
    private static final JobReport.Rank RANK = new JobReport.Rank(
            1,
            true,
            "",
            "barrier #2",
            true,
            9,
            List.of(0),
            "barrier #1",
            5,
            List.of(new JobReport.Call("c", 8, 1, 2, "ok")),
            new JobReport.Recorded("MPI_Barrier", "instead of MPI_Bcast"),
            new CollectiveBytes(1L << 40, 8),
            "is at train.py:12 in main");
    private static final RankGroups GROUPS = new RankGroups(
            1,
            List.of(new RankGroups.Group(Long.MIN_VALUE + 1, 4, 2)),
            new RankGroups.Pending(Long.MIN_VALUE + 1, new RankGroups.Collective(2, "MPI_Barrier", 0, -1)));

    static final List<Message> SAMPLES = List.of(
            new Message.Challenge("00ff"),
            new Message.Response("00ff", "abcd"),
            new Message.Welcome("abcd"),
            new Message.Join(3, 0, new Message.JobParameters(1, 2, 4, "UCX", ""), PEER, true, "no device", CAUSE),
            new Message.Refused("later"),
            new Message.Roster("salt", List.of(PEER, PEER)),
            new Message.Heartbeat(true, List.of("tcp/eth0"), List.of(), 12, true, "NCCL uses sockets", null),
            new Message.Ping(),
            new Message.Fault(CAUSE, 2, true, "timed out"),
            new Message.Done(),
            new Message.ReportRequest(1, 16, Message.ReportRequest.Depth.STACKS),
            new Message.ReportReply(1, new JobReport.Pod(0, "a-0", "n1", List.of(), List.of(RANK)), List.of(GROUPS)),
            new Message.Drain(CAUSE),
            new Message.End(null),
            new Message.FaultQuery(3, true),
            new Message.FaultReply(),
            new Message.Relay("finish"),
            new Message.Exchange.Put(List.of(new Message.Exchange.Entry("k", "v"))),
            new Message.Exchange.Get("k", true),
            new Message.Exchange.Values("k", List.of()),
            new Message.Exchange.Arrive(1, "pmi 0", "0-3", "2", "AAEC"),
            new Message.Exchange.Release(List.of(1L), 7, List.of("AAEC")),
            new Message.Exchange.WatchExits(),
            new Message.Exchange.Exited(2),
            new Message.Exchange.Left(2),
            new Message.Remote(1, 3, Message.Remote.Step.DATA, "AAEC"),
            new Message.CommandEnded(),
            new Message.Started(),
            new Message.LinkResults(List.of(new Message.LinkResults.Link(1, 400))),
            new Message.LinksPassed());

    @ParameterizedTest
    @FieldSource("SAMPLES")
    void aMessageIsDecodedAsItWasEncoded(Message message) throws IOException {
        assertThat(read(MessageCodec.encode(message))).isEqualTo(message);
    }

    @Test
    void everyTypeHasASampleAndKeepsItsNumber() {
        assertThat(SAMPLES.stream().map(Object::getClass).toArray())
                .containsExactlyInAnyOrder(recordsOf(Message.class).toArray());
        for (int type = 0; type < SAMPLES.size(); type++) {
            assertThat(MessageCodec.encode(SAMPLES.get(type))[4]).isEqualTo((byte) type);
        }
    }

    private static Stream<Class<?>> recordsOf(Class<?> type) {
        return type.isRecord()
                ? Stream.of(type)
                : Stream.of(type.getPermittedSubclasses()).flatMap(MessageCodecTest::recordsOf);
    }

    @ParameterizedTest
    @ValueSource(ints = {MessageCodec.MAX_SIDECAR_BYTES + 1, Integer.MAX_VALUE, -1})
    void aLengthOverTheLimitIsRefusedBeforeAnyOfItIsRead(int length) {
        byte[] header = ByteBuffer.allocate(5).putInt(length).array();
        assertThatThrownBy(() -> read(header))
                .isInstanceOf(ControlException.class)
                .hasMessageContaining("over the limit of 4194304");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "[]",
                "{}",
                "{\"salt\":\"s\"}",
                "{\"salt\":\"s\",\"peers\":[null]}",
                "{\"salt\":\"s\",\"peers\":[{}]}",
                "{salt:s,peers:[]}",
                "{\"salt\":\"s\",\"peers\":[]}x"
            })
    void anIncompleteMessageIsRefused(String json) {
        assertThatThrownBy(() -> read(frame(5, json)))
                .isInstanceOf(ControlException.class)
                .hasMessageStartingWith("not a valid Roster");
    }

    @Test
    void aJoinOfRelease010IsReadAndPromisesNoFaultReply() throws IOException {
        String json = """
                {"attempt":3,"index":0,"terms":{"protocol":1,"pods":2,"worldSize":4,"backend":"UCX","algorithms":""},
                 "peer":{"name":"a-0","role":"a","node":"n1","host":"10.0.0.1","firstRank":0,"ranks":2,
                 "transportAddress":"AAEC"}}""";
        Message.JobParameters parameters = new Message.JobParameters(Message.PROTOCOL, 2, 4, "UCX", "");

        assertThat(read(frame(3, json))).isEqualTo(new Message.Join(3, 0, parameters, PEER, false, null, null));
    }

    @Test
    void deepNestingIsRefusedAndUnknownFieldsAreSkipped() throws IOException {
        assertThatThrownBy(() -> read(frame(7, "{\"x\":" + "[".repeat(100_000))))
                .isInstanceOf(ControlException.class);
        assertThat(read(frame(7, "{\"newer\":[1]}"))).isEqualTo(new Message.Ping());
    }

    @Test
    void damagedFramesGiveAWholeMessageOrAOneLineError() throws IOException {
        Random random = new Random(6);
        int accepted = 0;
        int refused = 0;
        for (int round = 0; round < 30_000; round++) {
            byte[] frame = damage(MessageCodec.encode(SAMPLES.get(random.nextInt(SAMPLES.size()))), random);
            Message message;
            try {
                message = read(frame);
            } catch (ControlException | EOFException expected) {
                assertThat(expected.getMessage()).hasSizeLessThan(300).doesNotContain("\n");
                refused++;
                continue;
            }
            assertThat(read(MessageCodec.encode(message))).isEqualTo(message);
            accepted++;
        }
        assertThat(List.of(accepted, refused)).allMatch(count -> count > 1000);
    }

    private static byte[] damage(byte[] frame, Random random) {
        String json = new String(frame, 5, frame.length - 5, UTF_8);
        List<String> tokens = List.of("null", "[]", "{}", "-1", "1e99", "\"\"", "true", "\\u0000", ",", "\"");
        int from = random.nextInt(json.length());
        int to = from + random.nextInt(Math.min(12, json.length() - from) + 1);
        return switch (random.nextInt(5)) {
            case 0 -> Arrays.copyOf(frame, random.nextInt(frame.length));
            case 1 -> frame(random.nextInt(SAMPLES.size() + 2), json);
            case 2 ->
                frame(
                        frame[4],
                        json.substring(0, from) + tokens.get(random.nextInt(tokens.size())) + json.substring(to));
            case 3 -> frame(frame[4], json.substring(0, from) + json.substring(to));
            default -> {
                frame[random.nextInt(frame.length)] = (byte) random.nextInt(256);
                yield frame;
            }
        };
    }

    private static byte[] frame(int type, String json) {
        byte[] body = json.getBytes(UTF_8);
        return ByteBuffer.allocate(5 + body.length)
                .putInt(body.length)
                .put((byte) type)
                .put(body)
                .array();
    }

    private static Message read(byte[] frame) throws IOException {
        return MessageCodec.read(new ByteArrayInputStream(frame), MessageCodec.MAX_SIDECAR_BYTES);
    }
}
