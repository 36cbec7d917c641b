/** The process manager of a pod's MPI ranks: their port, and the faults that MPI defines. */
package io.commjob.sidecar.mpi;
