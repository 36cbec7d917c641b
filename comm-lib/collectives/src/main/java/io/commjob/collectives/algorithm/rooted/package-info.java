/** The algorithms of the collectives that have a root: broadcast, reduce, gather and scatter. */
package io.commjob.collectives.algorithm.rooted;
