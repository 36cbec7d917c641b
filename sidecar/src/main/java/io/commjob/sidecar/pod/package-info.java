/** Carries out the pod's orders: runs an engine and the ranks for each attempt, and reports their faults. */
package io.commjob.sidecar.pod;
