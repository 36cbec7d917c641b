package io.commjob.e2e.rdma;

import static io.commjob.e2e.rdma.VerbsRank.PAYLOAD_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Guest;
import io.commjob.e2e.harness.InGuest;
import io.commjob.e2e.harness.Result;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Jobs on the real verbs stack, with Soft-RoCE devices. */
@InGuest
class VerbsTest {
    private static final int PACKET_BYTES = 4096;
    private static final long PAYLOAD_PACKETS = PAYLOAD_BYTES / PACKET_BYTES;
    private static final long LOCKED_BYTES_PER_DEVICE = 121L << 20;
    private static final List<String> STEPS =
            List.of("allreduce", "broadcast", "alltoall", "messages", "sessions", "put", "get");

    /** There are three devices, and the first GID of rxe0 is another pod's. */
    @Test
    void ucxReportsAKilledPeerAndThenStripesEveryKindOfCallOverTwoDevices(Guest guest) {
        Result result = guest.run(3, "e2e/guest/share-device || exit\n" + job("ucx", "rxe0", "rxe1"))
                .succeeded();

        assertKilledPeerWasReported(result);
        assertThat(result.err())
                .containsPattern("transport: .*rc_verbs/rxe0:1.*rc_verbs/rxe1:1")
                .doesNotContain("rxe2");
        for (String step : STEPS) {
            long first = packets(result, step, "rxe0");
            long second = packets(result, step, "rxe1");
            assertThat(first + second).as("packets of %s", step).isGreaterThanOrEqualTo(PAYLOAD_PACKETS);
            assertThat(Math.min(first, second))
                    .as("the lesser share of %s in %s", step, result)
                    .isGreaterThanOrEqualTo((first + second) * 3 / 10);
        }
    }

    @Test
    @Tag("slow")
    void libfabricReportsAKilledPeerAndThenCarriesEveryKindOfCall(Guest guest) {
        Result result = guest.run(1, job("libfabric", "rxe0")).succeeded();

        assertKilledPeerWasReported(result);
        assertThat(result.err()).contains("transport: verbs;ofi_rxm/rxe0");
        for (String step : STEPS) {
            assertThat(packets(result, step, "rxe0")).as("packets of %s", step).isGreaterThanOrEqualTo(PAYLOAD_PACKETS);
        }
    }

    @Test
    void theUsualFailuresComeWithTheirRemedies(Guest guest) {
        Result result = guest.run(1, """
                        limited() { prlimit --memlock=8388608 setpriv --bounding-set -ipc_lock "$@"; }
                        say() { local name=$1 words; shift; words=$("$@" 2>&1); echo "$name $?:" $words; }
                        say healthy commjob doctor
                        say locked limited commjob doctor --ranks-per-pod 2 --shared-memory 16Mi
                        say job limited commjob run --pods 1 --transport rdma --shared-memory 16Mi --peer-timeout 5m -- echo started
                        say foreign unshare --net commjob doctor
                        chmod 0 /dev/infiniband/uverbs0
                        say forbidden setpriv --bounding-set -dac_override,-dac_read_search commjob doctor
                        ip link set net0 down
                        say down commjob doctor
                        """).succeeded();

        assertThat(said(result, "healthy 0")).contains("rxe0:1 ACTIVE, Ethernet", "RDMA can be used, through rxe0:1");
        assertThat(said(result, "locked 1")).contains("needs 146 MiB of locked memory and the limit is 8 MiB");
        assertThat(said(result, "job 1"))
                .contains("local-worker-0", "the limit is 8 MiB", "LimitMEMLOCK")
                .doesNotContain("Input/output error", "started");
        assertThat(said(result, "foreign 1")).contains("no GID in this network namespace for rxe0:1");
        assertThat(said(result, "forbidden 1")).contains("may not open /dev/infiniband/uverbs0", "mode 0666");
        assertThat(said(result, "down 1")).contains("port rxe0:1 is DOWN", "check the cable");
    }

    /**
     * It may lock just what the preflight asks for. The peer timeout is long, because heartbeats come late in the
     * emulated machine.
     */
    private static String job(String backend, String... devices) {
        return """
                prlimit --memlock=%d setpriv --bounding-set -ipc_lock commjob run --pods 2 --transport rdma --backend %s \
                  --shared-memory 16Mi --peer-timeout 5m --backoff-limit 1 -- dist/runtime/bin/java -XX:+UseSerialGC \
                  -cp dist/inject/java/commjob-client.jar:e2e/target/test-classes %s %s
                """.formatted(
                        devices.length * LOCKED_BYTES_PER_DEVICE,
                        backend,
                        VerbsRank.class.getName(),
                        String.join(" ", devices));
    }

    /** Long before the peer timeout, so the death itself was noticed. */
    private static void assertKilledPeerWasReported(Result result) {
        MatchResult failure = find(result, "the call failed after (\\d+) ms: (.*)");
        assertThat(Long.parseLong(failure.group(1))).isLessThan(5000);
        assertThat(failure.group(2)).contains("local-worker-1");
    }

    private static long packets(Result result, String step, String device) {
        return Long.parseLong(find(result, step + " " + device + " (\\d+)").group(1));
    }

    private static String said(Result result, String nameAndExitCode) {
        return find(result, nameAndExitCode + ": (.*)").group(1);
    }

    private static MatchResult find(Result result, String line) {
        return Pattern.compile("^" + line + "$", Pattern.MULTILINE)
                .matcher(result.out())
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError("No line " + line + ": " + result));
    }
}
