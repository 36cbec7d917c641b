package io.commjob.engine.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The CPU quota of this process's cgroup. The JDK reports it only rounded up to whole cores. */
public final class CpuLimit {
    static final double NONE = Double.POSITIVE_INFINITY;

    /** Version 2 of cgroups counts microseconds, and version 1 nanoseconds. */
    private static final Pattern THROTTLED = Pattern.compile("(?m)^throttled_(usec|time) (\\d{1,18})$");

    private CpuLimit() {}

    /** The least quota, in cores, from the process's own cgroup up to the root of what it can see. */
    public static double cores(Path root) {
        return groups(root).stream().mapToDouble(CpuLimit::quotaOf).min().orElse(NONE);
    }

    /** How long that quota has kept the process's threads from running. */
    public static long throttledNs(Path root) {
        return groups(root).stream()
                .filter(group -> quotaOf(group) != NONE)
                .min(Comparator.comparingDouble(CpuLimit::quotaOf))
                .map(group -> THROTTLED.matcher(read(group.resolve("cpu.stat"))))
                .filter(Matcher::find)
                .map(found -> Long.parseLong(found.group(2)) * (found.group(1).equals("usec") ? 1000 : 1))
                .orElse(0L);
    }

    /** The innermost first. */
    private static List<Path> groups(Path root) {
        List<Path> groups = new ArrayList<>();
        for (String line : read(root.resolve("proc/self/cgroup")).split("\n", -1)) {
            String[] fields = line.split(":", 3);
            if (fields.length < 3
                    || !(fields[1].isEmpty()
                            || List.of(fields[1].split(",", -1)).contains("cpu"))) {
                continue;
            }
            Path mount = root.resolve(fields[1].isEmpty() ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
            for (Path group = Path.of(mount + fields[2]);
                    group != null && group.startsWith(mount);
                    group = group.getParent()) {
                groups.add(group);
            }
        }
        return groups;
    }

    private static double quotaOf(Path group) {
        String both = read(group.resolve("cpu.max"))
                + read(group.resolve("cpu.cfs_quota_us"))
                + read(group.resolve("cpu.cfs_period_us"));
        String[] numbers = both.strip().split("\\s+", -1);
        return numbers.length == 2 && numbers[0].matches("[0-9]+") && numbers[1].matches("[0-9]+")
                ? Double.parseDouble(numbers[0]) / Double.parseDouble(numbers[1])
                : NONE;
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            return "";
        }
    }
}
