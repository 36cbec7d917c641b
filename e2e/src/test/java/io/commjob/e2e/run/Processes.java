package io.commjob.e2e.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.commjob.e2e.harness.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads facts about a process from /proc. */
final class Processes {
    private static final String LISTENING = "0A";

    private Processes() {}

    /** The variable's value, or an empty string. */
    static String variable(long pid, String name) {
        return Arrays.stream(read(file(pid, "environ")).split("\0"))
                .filter(entry -> entry.startsWith(name + "="))
                .map(entry -> entry.substring(name.length() + 1))
                .findFirst()
                .orElse("");
    }

    static int descriptors(long pid) {
        return Folders.list(file(pid, "fd")).size();
    }

    /** A number from the status file, such as RssAnon in KiB. */
    static long status(long pid, String field) {
        return read(file(pid, "status"))
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
    }

    /** The processor time of the threads that live now. */
    static long cpuNs(long pid) {
        return Folders.list(file(pid, "task")).stream()
                .map(task -> read(task.resolve("schedstat")).split(" ", 2)[0])
                .mapToLong(ns -> ns.isEmpty() ? 0 : Long.parseLong(ns))
                .sum();
    }

    static List<Integer> listeningPorts(long pid) {
        return tcpSockets(pid)
                .filter(row -> row[3].equals(LISTENING))
                .map(row -> port(row[1]))
                .toList();
    }

    static List<Integer> localPortsConnectedTo(long pid, int remotePort) {
        return tcpSockets(pid)
                .filter(row -> port(row[2]) == remotePort)
                .map(row -> port(row[1]))
                .toList();
    }

    /** The rows of the kernel's tables that belong to this process. */
    private static Stream<String[]> tcpSockets(long pid) {
        Set<String> own =
                Folders.list(file(pid, "fd")).stream().map(Processes::target).collect(Collectors.toSet());
        return Stream.of("net/tcp", "net/tcp6")
                .flatMap(table -> read(file(pid, table)).lines().skip(1))
                .map(line -> line.strip().split(" +"))
                .filter(row -> own.contains("socket:[" + row[9] + "]"));
    }

    private static int port(String address) {
        return Integer.parseInt(address.substring(address.indexOf(':') + 1), 16);
    }

    /** A file's content, or an empty string if it is gone. */
    static String read(Path file) {
        try {
            return Files.readString(file, ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }

    private static String target(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException closed) {
            return "";
        }
    }

    private static Path file(long pid, String name) {
        return Path.of("/proc/" + pid, name);
    }
}
