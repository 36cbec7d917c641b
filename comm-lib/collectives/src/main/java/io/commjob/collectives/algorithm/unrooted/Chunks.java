package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Slicing;

/** Cuts a slice of an allreduce into one chunk for each pod, which that pod finishes and the others copy. */
final class Chunks {
    private Chunks() {}

    /** The size of a slice whose chunks have the wanted size, as far as the bounds allow. */
    static long sliceBytes(Collective call, long wantedChunk) {
        return Math.min(wantedChunk * call.placement().pods(), Slicing.LARGEST_PIECE);
    }

    /** Where a pod's chunk starts in a slice of {@code bytes}; the number of pods gives the end of the last. */
    static long start(Collective call, long bytes, int pod) {
        int width = call.type().bytes();
        return bytes / width * pod / call.placement().pods() * width;
    }
}
