package io.commjob.collectives.algorithm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.sun.management.ThreadMXBean;
import io.commjob.collectives.algorithm.Schedule.Action;
import io.commjob.collectives.algorithm.Schedule.Space;
import io.commjob.collectives.algorithm.Schedule.Step;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.collectives.selection.Choices;
import io.commjob.collectives.selection.Choices.Choice;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks schedules without running them, which also covers calls too large to simulate. */
class PlanningTest {
    private final Schedule schedule = new Schedule();

    @ParameterizedTest
    @CsvSource({"1, 1", "2, 1", "1, 256", "3, 256", "5, 9", "33, 1", "129, 16", "8191, 1", "8192, 8"})
    void keepsSlicesWithinTheirBounds(int pods, int members) {
        Placement placement = UniformCall.placement(pods, members);
        for (Choice choice : Choices.all()) {
            for (long bytes : List.of(8L, 5L << 30)) {
                Collective call = new UniformCall(choice.kind(), bytes, placement, bytes == 8 ? pods - 1 : 0, true);
                Algorithm algorithm = choice.table(1 << 20).choose(call);
                long slices = algorithm.slices(call);

                LongStream.of(0, slices / 2, slices - 1).distinct().forEach(slice -> {
                    plan(algorithm, call, slice);
                    assertThatNoException()
                            .as("%s of %d bytes", choice, bytes)
                            .isThrownBy(() -> ScheduleRules.check(call, schedule));
                });
            }
        }
    }

    @Test
    void allocatesNothingOnceTheScheduleHasGrown() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (Choice choice : Choices.all()) {
            Collective call = new UniformCall(choice.kind(), 4096, UniformCall.placement(5, 3), 0, true);
            AlgorithmTable table = choice.table(1024);
            // The JVM itself allocates now and then while it links and compiles; a plan that did would every time.
            long minBytes = Long.MAX_VALUE;
            for (int repeat = 0; repeat < 5; repeat++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                Algorithm algorithm = table.choose(call);
                for (long slice = 0; slice < algorithm.slices(call); slice++) {
                    plan(algorithm, call, slice);
                }
                minBytes = Math.min(minBytes, threads.getCurrentThreadAllocatedBytes() - before);
            }

            assertThat(minBytes).as("%s", choice).isZero();
        }
    }

    @Test
    void largeAllreduceWithOneRankPerPodCopiesNothing() {
        Collective call = new UniformCall(Kind.ALLREDUCE, 64 << 20, UniformCall.placement(2, 1), 1, false);

        plan(AlgorithmTable.parse("").choose(call), call, 3);

        assertThat(steps(Action.COPY)).isEmpty();
        assertThat(steps(Action.FAN_OUT)).isEmpty();
        assertThat(steps(Action.SEND))
                .extracting(step -> space(step.source))
                .containsExactly(Space.INPUT, Space.OUTPUT);
        assertThat(steps(Action.RECEIVE))
                .extracting(step -> space(step.target))
                .containsExactly(Space.SCRATCH, Space.OUTPUT);
        assertThat(steps(Action.REDUCE)).extracting(step -> space(step.target)).containsExactly(Space.OUTPUT);
    }

    @Test
    void reducesThePodsRanksInOnePass() {
        Collective call = new UniformCall(Kind.ALLREDUCE, 64 << 20, UniformCall.placement(1, 4), 0, false);

        plan(AlgorithmTable.parse("").choose(call), call, 3);

        assertThat(steps(Action.REDUCE)).extracting(step -> step.second).containsExactly(4);
        assertThat(ScheduleRules.scratchBytes(schedule)).isZero();
    }

    private void plan(Algorithm algorithm, Collective call, long slice) {
        schedule.clear();
        algorithm.plan(call, slice, schedule);
    }

    private List<Step> steps(Action action) {
        return IntStream.range(0, schedule.steps())
                .mapToObj(schedule::step)
                .filter(step -> step.action == action)
                .toList();
    }

    private Space space(long reference) {
        return schedule.slot(Schedule.slotOf(reference)).space;
    }
}
