/**
 * Wires the engine's layers together and runs them on one thread, as state machines that never block. An engine serves
 * one pod's ranks for one attempt. Objects on the fast path are pooled, so the steady state allocates nothing.
 */
package io.commjob.engine;
