package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Steps;

/**
 * The tree of the rooted collectives, over the pods' distances from the root's. A pod's parent is its distance without
 * the lowest set bit, so a subtree is an unbroken run of pods, and every edge spans a power of two.
 */
final class BinomialTree {
    private BinomialTree() {}

    /** The longest edge; 0 with one pod. */
    static int longestEdge(Collective call) {
        return Integer.highestOneBit(call.placement().pods() - 1);
    }

    /** How many rounds the tree takes. */
    static int height(Collective call) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(call.placement().pods() - 1);
    }

    static boolean hasParentAt(Collective call, int distance) {
        return Integer.lowestOneBit(Steps.fromRoot(call)) == distance;
    }

    static boolean hasChildAt(Collective call, int distance) {
        int place = Steps.fromRoot(call);
        return place % (2 * distance) == 0
                && place + distance < call.placement().pods();
    }

    /** How many pods this pod's subtree has, itself included. */
    static int subtree(Collective call) {
        int place = Steps.fromRoot(call);
        int above = call.placement().pods() - place;
        return place == 0 ? above : Math.min(above, Integer.lowestOneBit(place));
    }

    /** How many pods the subtrees have of this pod's child at a distance and of all nearer ones, and this pod. */
    static int throughChildAt(Collective call, int distance) {
        return Math.min(2 * distance, subtree(call));
    }
}
