/**
 * Serves one pod's ranks for one attempt. One thread runs it all, as state machines that never block:
 *
 * <pre>
 * session ring -> Dispatcher -> Context -> CollectiveQueue -> CollectiveRun -+-> Slice -> Exchange -> Links -> Transport
 *                                      \-> PointToPoint ---> TransferRun ----+
 * </pre>
 *
 * Frames from other pods come back through {@code Links} and {@code Contexts}. Whatever takes long is looked at on a
 * slow tick, away from the fast path: {@code CollectiveWatch} and {@code MessageWatch} find who is missing and why.
 * Objects on the fast path are pooled, so that the steady state allocates nothing.
 */
package io.commjob.engine;
