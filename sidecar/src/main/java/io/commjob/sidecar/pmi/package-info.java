/** Speaks PMI-1 and PMI-2, to MPICH and its relatives. */
package io.commjob.sidecar.pmi;
