package io.commjob.collectives.selection;

import io.commjob.collectives.algorithm.Collective;

/** A range, with both ends included, that some measure of a call must be in for a rule to apply. */
record Condition(Measure measure, long least, long most) {
    /** What a rule can ask about. All ranks agree on each. */
    enum Measure {
        BYTES("bytes"),
        BYTES_PER_POD("bytes/pod"),
        PODS("pods"),
        RANKS("ranks");

        final String label;

        Measure(String label) {
            this.label = label;
        }
    }

    boolean holds(Collective call) {
        long value = switch (measure) {
            case BYTES -> call.blockBytes();
            case BYTES_PER_POD -> call.blockBytes() / call.placement().pods();
            case PODS -> call.placement().pods();
            case RANKS -> call.placement().ranks();
        };
        return least <= value && value <= most;
    }
}
