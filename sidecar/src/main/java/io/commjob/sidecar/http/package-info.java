/** Serves the probes, the status, the metrics and the ranks' reports. */
package io.commjob.sidecar.http;
