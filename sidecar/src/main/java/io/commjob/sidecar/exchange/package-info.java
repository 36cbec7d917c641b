/** The key-value exchange and the barriers by which MPI ranks find each other, at both ends of a control connection. */
package io.commjob.sidecar.exchange;
