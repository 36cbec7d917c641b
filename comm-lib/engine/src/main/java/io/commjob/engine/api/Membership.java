package io.commjob.engine.api;

import java.util.List;

/** The pods of one attempt in the order of their ranks, and which of them this one is. */
public record Membership(List<Pod> pods, int self) {
    /** One pod; {@code host} is the IP address that ranks may use to reach it. */
    public record Pod(String name, String role, String node, String host, int firstRank, int ranks) {}
}
