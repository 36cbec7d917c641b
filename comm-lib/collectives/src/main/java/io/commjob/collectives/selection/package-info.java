/** Chooses the algorithm for each call, from a table of rules. */
package io.commjob.collectives.selection;
