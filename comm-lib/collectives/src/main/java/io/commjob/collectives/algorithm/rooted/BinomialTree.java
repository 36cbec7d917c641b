package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Steps;

/**
 * The binomial tree of the rooted collectives, over pod numbers relative to the root's. Clearing a number's lowest set
 * bit gives its parent. So a subtree is a range of consecutive pods, and every edge spans a power of two.
 */
final class BinomialTree {
    private BinomialTree() {}

    /** The distance of the longest edge; 0 with one pod. */
    static int maxDistance(Collective call) {
        return Integer.highestOneBit(call.placement().pods() - 1);
    }

    /** How many rounds the tree takes. */
    static int height(Collective call) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(call.placement().pods() - 1);
    }

    static boolean hasParentAt(Collective call, int distance) {
        return Integer.lowestOneBit(Steps.relativePod(call)) == distance;
    }

    static boolean hasChildAt(Collective call, int distance) {
        int relative = Steps.relativePod(call);
        return relative % (2 * distance) == 0
                && relative + distance < call.placement().pods();
    }

    /** How many pods this pod's subtree has, itself included. */
    static int subtree(Collective call) {
        int relative = Steps.relativePod(call);
        int above = call.placement().pods() - relative;
        return relative == 0 ? above : Math.min(above, Integer.lowestOneBit(relative));
    }

    /** The distance from this pod to the end of the subtree of its child at {@code distance}. */
    static int subtreeEnd(Collective call, int distance) {
        return Math.min(2 * distance, subtree(call));
    }
}
