/** What every algorithm is built from: the call, the schedule that it writes, slicing, and the barrier. */
package io.commjob.collectives.algorithm;
