package io.commjob.engine.api;

import java.net.InetSocketAddress;

/**
 * How to open a transport.
 *
 * @param listenAt this pod's own address, which peers connect to; port 0 picks a free one
 * @param rdma whether RDMA devices may be used
 * @param sharedMemory whether sidecars on one machine may reach each other through memory
 */
public record TransportOptions(InetSocketAddress listenAt, boolean rdma, boolean sharedMemory) {}
