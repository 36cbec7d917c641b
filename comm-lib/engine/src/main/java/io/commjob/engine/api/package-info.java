/** What the sidecar and the transports see of the engine: its configuration, listener, snapshots and transport. */
package io.commjob.engine.api;
