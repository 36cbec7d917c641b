package io.commjob.sidecar.pmix;

import static java.util.stream.Collectors.joining;

import io.commjob.control.protocol.Message.Peer;
import io.commjob.sidecar.exchange.World;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** What PMIx tells each rank about the job: its nodes, its applications and every rank's place. */
record JobInfo(World world, String namespace, Path scratch) {
    /** PMIx only lists these. Their members come from libcommjob-mpi, for the reason in its process_sets.h. */
    static String processSet(String role) {
        return "commjob://role/" + role;
    }

    void addTo(InfoList job) {
        List<String> roles = world.roles();
        List<Peer> pods = world.pods();
        job.text(Pmix.PMIX_JOBID, namespace)
                .count(Pmix.PMIX_JOB_SIZE, world.size())
                .count(Pmix.PMIX_UNIV_SIZE, world.size())
                .count(Pmix.PMIX_MAX_PROCS, world.size())
                .count(Pmix.PMIX_JOB_NUM_APPS, roles.size())
                .count(Pmix.PMIX_NUM_NODES, pods.size())
                .text(Pmix.PMIX_TMPDIR, scratch.toString())
                .regex(
                        Pmix.PMIX_NODE_MAP,
                        "PMIx_generate_regex",
                        pods.stream().map(Peer::name).collect(joining(",")))
                .regex(
                        Pmix.PMIX_PROC_MAP,
                        "PMIx_generate_ppn",
                        pods.stream().map(JobInfo::rankList).collect(joining(";")))
                // For MPI_INFO_ENV.
                .text(
                        "OMPI_APP_SIZES",
                        roles.stream().map(role -> String.valueOf(size(role))).collect(joining(" ")))
                .text(
                        "OMPI_FIRST_RANKS",
                        roles.stream()
                                .map(role -> String.valueOf(firstRank(role)))
                                .collect(joining(" ")));
        for (String role : roles) {
            job.nested(
                    Pmix.PMIX_APP_INFO_ARRAY,
                    app -> app.count(Pmix.PMIX_APPNUM, roles.indexOf(role))
                            .count(Pmix.PMIX_APP_SIZE, size(role))
                            .number(Pmix.PMIX_APPLDR, firstRank(role), Pmix.PMIX_PROC_RANK));
        }
        for (int index = 0; index < pods.size(); index++) {
            addRanks(job, index, roles.indexOf(pods.get(index).role()));
        }
    }

    private void addRanks(InfoList job, int index, int application) {
        Peer pod = world.pods().get(index);
        IntStream.range(0, pod.ranks())
                .forEach(local -> job.nested(
                        Pmix.PMIX_PROC_INFO_ARRAY,
                        rank -> rank.number(Pmix.PMIX_RANK, pod.firstRank() + local, Pmix.PMIX_PROC_RANK)
                                .number(Pmix.PMIX_LOCAL_RANK, local, Pmix.PMIX_UINT16)
                                .number(Pmix.PMIX_NODE_RANK, local, Pmix.PMIX_UINT16)
                                .count(Pmix.PMIX_NODEID, index)
                                .text(Pmix.PMIX_HOSTNAME, pod.name())
                                .count(Pmix.PMIX_APPNUM, application)));
    }

    private int size(String role) {
        return world.pods().stream()
                .filter(pod -> pod.role().equals(role))
                .mapToInt(Peer::ranks)
                .sum();
    }

    private int firstRank(String role) {
        return world.pods().stream()
                .filter(pod -> pod.role().equals(role))
                .findFirst()
                .orElseThrow()
                .firstRank();
    }

    private static String rankList(Peer pod) {
        return IntStream.range(pod.firstRank(), pod.firstRank() + pod.ranks())
                .mapToObj(String::valueOf)
                .collect(joining(","));
    }
}
