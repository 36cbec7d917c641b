package io.commjob.e2e.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * Starts every implementation afresh, and lets them take short turns at each cell. A machine's speed can change from one
 * second to the next, so only times that were taken within moments of each other are compared.
 */
final class Round implements AutoCloseable {
    private static final Duration TURN = Duration.ofMillis(25);

    private final Timings timings;
    private final List<Participant> participants = new ArrayList<>();

    Round(Timings timings) {
        this.timings = timings;
    }

    void run(int turns, Random random) throws IOException, InterruptedException {
        Workload work = timings.work();
        for (Implementation implementation : timings.implementations()) {
            participants.add(new Participant(implementation, work));
            participants.getLast().start();
        }
        for (Cell cell : work.cells()) {
            if (!cell.isTraining()) {
                for (Participant participant : participants) {
                    participant.takeTurn(cell, work.warmUp());
                }
            }
            for (int turn = 0; turn < turns; turn++) {
                // Nobody always follows the same other one, whose data is then in the caches.
                Collections.shuffle(participants, random);
                for (Participant participant : participants) {
                    timings.add(participant.implementation, cell, participant.takeTurn(cell, TURN));
                }
            }
        }
        for (Participant participant : participants) {
            participant.finish();
        }
    }

    @Override
    public void close() throws IOException {
        for (Participant participant : participants) {
            participant.close();
        }
    }
}
