package io.commjob.engine.api;

/** One transport and device that carry data to a peer, such as {@code rc_mlx5} on {@code mlx5_0:1}. */
public record Lane(int peer, String transport, String device, boolean rdma) {
    /** The form that a job's status shows. */
    public String label() {
        return transport + "/" + device;
    }
}
