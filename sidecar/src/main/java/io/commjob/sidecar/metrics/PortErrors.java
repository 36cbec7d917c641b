package io.commjob.sidecar.metrics;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The error counters that the kernel keeps for an RDMA port. Each driver has only some of them. */
final class PortErrors {
    private static final List<String> FILES = List.of(
            "counters/symbol_error",
            "counters/link_downed",
            "counters/link_error_recovery",
            "counters/port_rcv_errors",
            "counters/port_xmit_discards",
            "hw_counters/local_ack_timeout_err",
            "hw_counters/out_of_buffer",
            "hw_counters/out_of_sequence",
            "hw_counters/packet_seq_err",
            "hw_counters/rnr_nak_retry_err",
            "hw_counters/rcvd_seq_err",
            "hw_counters/retry_exceeded_err",
            "hw_counters/send_err");

    private PortErrors() {}

    /** The values by name, from the port's folder in sysfs. */
    static Map<String, Double> read(Path port) {
        Map<String, Double> values = new LinkedHashMap<>();
        for (String file : FILES) {
            try {
                values.put(file.substring(file.indexOf('/') + 1), Double.valueOf(Files.readString(port.resolve(file))));
            } catch (IOException | NumberFormatException notKept) {
                // The file is absent, or says "N/A".
            }
        }
        return values;
    }
}
