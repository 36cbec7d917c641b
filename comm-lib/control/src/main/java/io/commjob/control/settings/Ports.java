package io.commjob.control.settings;

/**
 * A sidecar's TCP ports; 0 picks a free one.
 *
 * @param control where pod 0's sidecar, the coordinator, accepts the other sidecars
 * @param http probes, status and metrics
 * @param data where the transport listens
 */
public record Ports(int control, int http, int data) {
    public static final Ports DEFAULT = new Ports(7470, 7471, 7472);
    public static final Ports ANY = new Ports(0, 0, 0);
}
