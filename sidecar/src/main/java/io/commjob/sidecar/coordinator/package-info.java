/** Runs in pod 0: admits the pods, detects stalls and decides each attempt's outcome. */
package io.commjob.sidecar.coordinator;
