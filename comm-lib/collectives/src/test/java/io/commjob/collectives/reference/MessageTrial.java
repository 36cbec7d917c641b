package io.commjob.collectives.reference;

import static io.commjob.client.Communicator.ANY_SOURCE;
import static io.commjob.client.Communicator.ANY_TAG;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.client.Status;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Point-to-point messages among all ranks, some to the sender itself. The reference is a list in the order of sending:
 * a receive must get the first message of its sender that fits its tag.
 */
public final class MessageTrial {
    private static final int TAGS = 3;

    private record Message(int source, int destination, int tag, int count, long seed) {}

    private final DataType type;
    private final List<Message> messages;
    private final int longest;
    private final long seed;

    /** Lengths are small, or near multiples of {@code edgeBytes}. */
    public MessageTrial(int ranks, int count, int edgeBytes, long seed) {
        this.seed = seed;
        SplittableRandom random = new SplittableRandom(seed);
        List<DataType> types = List.of(DataType.values());
        type = types.get(random.nextInt(types.size()));
        // Few receivers, so that each has several messages from one sender.
        int receivers = random.nextInt(1, Math.min(ranks, 4) + 1);
        int first = random.nextInt(ranks);
        messages = IntStream.range(0, count)
                .mapToObj(_ -> new Message(
                        random.nextInt(ranks),
                        (first + random.nextInt(receivers)) % ranks,
                        random.nextInt(TAGS),
                        Shapes.count(edgeBytes / type.bytes(), 1, random),
                        random.nextLong()))
                .toList();
        longest = messages.stream().mapToInt(Message::count).max().orElse(0);
    }

    /** Every rank calls this. It throws if a message is wrong, or overtakes another. */
    public void run(Session session) {
        SplittableRandom random = new SplittableRandom(seed + 1 + session.rank());
        try (Communicator ranks = session.world().duplicate();
                Buffers buffers = new Buffers(session, random)) {
            List<Message> unreceived = new ArrayList<>(messages.stream()
                    .filter(message -> message.destination() == ranks.rank())
                    .toList());
            List<Request> requests = new ArrayList<>();
            List<Runnable> checks = new ArrayList<>();
            for (int early = random.nextInt(unreceived.size() + 1); early > 0; early--) {
                Message picked = unreceived.get(random.nextInt(unreceived.size()));
                int tag = random.nextBoolean() ? ANY_TAG : picked.tag();
                Message expected = take(unreceived, picked.source(), tag);
                Buffer target = buffers.holding(type, new byte[(expected.count() + random.nextInt(2)) * type.bytes()]);
                Request receive = ranks.receiveAsync(target, picked.source(), tag);
                requests.add(receive);
                checks.add(() -> check(expected, receive.status(), target));
            }
            for (Message message : messages) {
                if (message.source() == ranks.rank()) {
                    Buffer content = buffers.holding(type, content(message, message.count()));
                    requests.add(ranks.sendAsync(content, message.destination(), message.tag()));
                }
            }
            while (!unreceived.isEmpty()) {
                receiveOne(session, ranks, unreceived, random);
            }
            Request.awaitAll(requests);
            checks.forEach(Runnable::run);
            buffers.checkMargins(this);
            ranks.barrier();
            ranks.tryProbe(ANY_SOURCE, ANY_TAG).ifPresent(extra -> {
                throw new AssertionError(extra + " is left over in " + this);
            });
        }
    }

    @Override
    public String toString() {
        return "messages of " + type + " with seed " + seed;
    }

    private void receiveOne(Session session, Communicator ranks, List<Message> unreceived, SplittableRandom random) {
        Message picked = unreceived.get(random.nextInt(unreceived.size()));
        int source = random.nextBoolean() ? ANY_SOURCE : picked.source();
        int tag = random.nextBoolean() ? ANY_TAG : picked.tag();
        Status probed = switch (random.nextInt(4)) {
            case 0 -> ranks.probe(source, tag);
            case 1 -> ranks.probeAsync(source, tag).status();
            default -> null;
        };
        try (Buffers buffers = new Buffers(session, random)) {
            Buffer target =
                    buffers.holding(type, new byte[(probed == null ? longest : (int) probed.count()) * type.bytes()]);
            Status status = ranks.receive(target, probed == null ? source : probed.source(), tag);
            if (probed != null && !probed.equals(status)) {
                throw new AssertionError("Probed " + probed + " but received " + status + " in " + this);
            }
            check(take(unreceived, source == ANY_SOURCE ? status.source() : source, tag), status, target);
            buffers.checkMargins(this);
        }
    }

    private Message take(List<Message> unreceived, int source, int tag) {
        Message first = unreceived.stream()
                .filter(message -> message.source() == source && (tag == ANY_TAG || message.tag() == tag))
                .findFirst()
                .orElseThrow(
                        () -> new AssertionError("Rank " + source + " sent no more with tag " + tag + " in " + this));
        unreceived.remove(first);
        return first;
    }

    private void check(Message expected, Status status, Buffer target) {
        if (!status.equals(new Status(expected.source(), expected.tag(), type, expected.count()))) {
            throw new AssertionError("Received " + status + " in place of " + expected + " in " + this);
        }
        Buffers.compare(target, content(expected, (int) target.count()), "buffer of " + expected, this);
    }

    /** The message, then zeros up to a length. */
    private byte[] content(Message message, int length) {
        byte[] bytes = new byte[message.count() * type.bytes()];
        new SplittableRandom(message.seed()).nextBytes(bytes);
        return Arrays.copyOf(bytes, length * type.bytes());
    }
}
