package io.commjob.libfabric;

import static io.commjob.client.DataType.FLOAT32;
import static io.commjob.client.Op.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportOptions;
import io.commjob.engine.harness.TestJob;
import io.commjob.transport.RdmaPreflight;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** EFA and verbs need every buffer registered, and registering one for each message would cost more than sending it. */
class RegisteredMemoryTest {
    private static final int COMMUNICATORS = 48;
    private static final int COUNT = 256 << 10;
    private static final long ARENA_BYTES = 64 << 20;

    private record Range(long start, long bytes) {
        boolean contains(Range other) {
            return start <= other.start && other.start + other.bytes <= start + bytes;
        }
    }

    private final List<List<Range>> registeredByPod = new ArrayList<>();
    private final List<Range> unregistered = new CopyOnWriteArrayList<>();

    @Test
    void manyCallsAtOnceUseOnlyRegisteredMemoryAndNoMoreThanThePreflightExpects() {
        TestJob.pods(1, 1)
                .arenaBytes(ARENA_BYTES)
                .transports(this::watchedTransport)
                .run(RegisteredMemoryTest::reduce);

        assertThat(unregistered).isEmpty();
        assertThat(registeredByPod)
                .hasSize(2)
                .allSatisfy(ranges -> assertThat(
                                ranges.stream().mapToLong(Range::bytes).sum())
                        .isBetween(ARENA_BYTES, RdmaPreflight.registeredBytes(1, ARENA_BYTES)));
    }

    /** In the arena and in ordinary memory by turns, with a short call before each. */
    private static void reduce(Session session) {
        List<Communicator> communicators = new ArrayList<>();
        for (int i = 0; i < COMMUNICATORS; i++) {
            communicators.add(session.communicator(session.processSet("mpi://WORLD"), "c" + i));
        }
        List<Request> requests = new ArrayList<>();
        for (int i = 0; i < COMMUNICATORS; i++) {
            Buffer large = i % 2 == 0 ? session.allocate(FLOAT32, COUNT) : Buffer.wrap(new float[COUNT]);
            requests.add(communicators.get(i).allReduceAsync(Buffer.wrap(new float[1000]), SUM));
            requests.add(communicators.get(i).allReduceAsync(large, SUM));
        }
        Request.awaitAll(requests);
    }

    private Transport watchedTransport() {
        Transport real = new LibfabricTransport(
                new TransportOptions(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), false, false));
        List<Range> registered = new CopyOnWriteArrayList<>();
        registeredByPod.add(registered);
        return (Transport) Proxy.newProxyInstance(
                Transport.class.getClassLoader(), new Class<?>[] {Transport.class}, (_, method, arguments) -> {
                    switch (method.getName()) {
                        case "register" -> registered.add(range(arguments, 0));
                        case "receive" -> check(registered, range(arguments, 1));
                        case "send" -> check(registered, range(arguments, 2));
                        default -> {}
                    }
                    return method.invoke(real, arguments);
                });
    }

    private void check(List<Range> registered, Range buffer) {
        if (registered.stream().noneMatch(range -> range.contains(buffer))) {
            unregistered.add(buffer);
        }
    }

    private static Range range(Object[] arguments, int first) {
        return new Range((long) arguments[first], (long) arguments[first + 1]);
    }
}
