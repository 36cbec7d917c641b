/** Authenticated control connections between the sidecars and the coordinator, with heartbeats. */
package io.commjob.sidecar.rendezvous;
