/** The operator's Prometheus metrics. */
package io.commjob.controller.metrics;
