/** The algorithms of allreduce, allgather, reduce-scatter, all-to-all and scan. */
package io.commjob.collectives.algorithm.unrooted;
