/** What the transports share: pending operations, polling, the attempt's key and the RDMA preflight. */
package io.commjob.transport;
