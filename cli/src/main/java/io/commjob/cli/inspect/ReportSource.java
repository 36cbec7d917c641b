package io.commjob.cli.inspect;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.cli.common.LocalFailures;
import io.commjob.cli.common.LocalJobs;
import io.commjob.cli.common.SidecarClient;
import io.commjob.cli.common.UserError;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.HttpApi;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.Json;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Gets a job's report from its coordinator or, once the job has failed, from the record of that. */
final class ReportSource {
    @Mixin
    private TargetJob target = new TargetJob();

    @Option(
            names = "--last-failure",
            description = "Shows the moment of the job's latest failure, also while it runs again.")
    private boolean lastFailure;

    String name() {
        return target.name();
    }

    /** Between attempts the coordinator knows only the last one's trace. */
    JobReport fetch(String path) throws InterruptedException {
        Optional<LocalJobs.Entry> local = target.local();
        try {
            return local.isEmpty() ? fromCluster(path) : fromLocalJob(local.get(), path);
        } catch (IOException e) {
            if (local.isPresent() && target.local().isEmpty()) {
                return LocalFailures.read(name())
                        .orElseThrow(() -> new UserError("job " + name() + " has just ended", e));
            }
            throw new UserError("the coordinator of job " + name() + " does not answer: " + e.getMessage(), e);
        }
    }

    private JobReport fromLocalJob(LocalJobs.Entry job, String path) throws IOException {
        if (lastFailure) {
            return LocalFailures.read(name()).orElseThrow(this::noFailure);
        }
        if (job.waiting() != null && (!path.equals(HttpApi.TRACE) || job.httpPort() == 0)) {
            return waiting("", job.attempt(), job.waiting());
        }
        SidecarClient coordinator = new SidecarClient(job.httpPort(), Objects.requireNonNullElse(job.token(), ""));
        return Json.read(coordinator.get(path, TargetJob.TIMEOUT), JobReport.class);
    }

    private JobReport fromCluster(String path) throws IOException, InterruptedException {
        Kubectl kubectl = target.kubectl();
        JsonNode job;
        try {
            job = kubectl.get("commjobs.commjob.io", name());
        } catch (UserError e) {
            Optional<JobReport> ended = target.kubectlFlags().isEmpty() ? LocalFailures.read(name()) : Optional.empty();
            if (ended.isEmpty()) {
                throw target.notFound(e);
            }
            System.err.println(
                    "commjob: job " + name() + " has ended on this machine; this is the moment of its last failure");
            return ended.get();
        }
        JsonNode status = job.path("status");
        String uid = job.at("/metadata/uid").asText();
        String phase = status.path("phase").asText();
        if (lastFailure || phase.equals("Failed")) {
            Optional<JobReport> record = kubectl.lastFailure(name(), uid)
                    .filter(report -> lastFailure
                            || report.status().attempt()
                                    == status.path("attempt").asInt());
            if (lastFailure || record.isPresent()) {
                return record.orElseThrow(this::noFailure);
            }
        }
        if (!path.equals(HttpApi.TRACE) && phase.equals("Restarting")) {
            return waiting(
                    uid,
                    status.path("attempt").asInt(),
                    "Restarting: " + status.path("message").asText());
        }
        return Json.read(kubectl.fromCoordinator(name(), status, path), JobReport.class);
    }

    private UserError noFailure() {
        return new UserError("no failure of a rank is on record for job " + name());
    }

    private JobReport waiting(String uid, int attempt, String why) {
        return new JobReport(name(), AttemptStatus.waiting(uid, attempt, why), List.of(), List.of());
    }
}
