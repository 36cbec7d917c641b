/** Turns the engine's counters into Prometheus metrics. */
package io.commjob.sidecar.metrics;
