package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Each of a JobSet's replicated jobs becomes one role, which has the pods of all its Jobs. */
final class JobSet {
    /** The Jobs of one replicated job. */
    private record Group(String name, int jobs, int podsPerJob, Fields replicated, Fields job, Template template) {}

    private final Fields old;
    private final String setName;
    private final ObjectNode spec;
    private final List<Group> groups = new ArrayList<>();

    private JobSet(Fields old, String setName, ObjectNode spec) {
        this.old = old;
        this.setName = setName;
        this.spec = spec;
    }

    static void convert(Fields old, String name, ObjectNode spec) {
        new JobSet(old, name, spec).convert();
    }

    private void convert() {
        old.objects("replicatedJobs").forEach(this::read);
        if (groups.isEmpty()) {
            throw new UserError(old.path("replicatedJobs") + " needs at least one job with pods");
        }
        String subdomain = network(old.object("network"));
        Optional<String> coordinator = coordinator(old.object("coordinator"));
        for (Group group : groups) {
            groups.forEach(target -> renameHosts(group.template(), target, subdomain));
            coordinator.ifPresent(host -> group.template().fixValueOf("jobset.sigs.k8s.io/coordinator", host));
            addRole(group);
        }
        ObjectNode policy = spec.putObject("runPolicy");
        restarts(old.object("failurePolicy"), policy);
        deadline(policy);
        old.count("ttlSecondsAfterFinished").ifPresent(seconds -> policy.put("ttlSecondsAfterFinished", seconds));
        old.flag("suspend").ifPresent(suspend -> policy.put("suspend", suspend));

        RolePolicies roles = new RolePolicies(spec);
        roles.success(old.object("successPolicy"));
        roles.startup(old.object("startupPolicy"));
        groups.forEach(group -> roles.dependencies(group.name(), group.replicated()));
        old.drop("managedBy", "a CommJob runs on the cluster where it is created");
        old.drop("volumeClaimPolicies", "create the claims yourself, and add them to the templates' volumes");
    }

    private void read(Fields replicated) {
        String name = replicated.text("name").orElseThrow(() -> new UserError(replicated.path("name") + " is missing"));
        int jobs = replicated.count("replicas").orElse(1);
        replicated.dropUnless("groupName", "default", "roles have no groups");

        Fields jobTemplate = replicated.object("template");
        Fields metadata = jobTemplate.object("metadata");
        metadata.ignore("creationTimestamp");
        metadata.names().forEach(field -> metadata.drop(field, "there are no Jobs to carry it"));

        Fields job = jobTemplate.object("spec");
        int parallelism = job.count("parallelism").orElse(1);
        int completions = job.count("completions").orElse(parallelism);
        if (completions > parallelism) {
            old.notes().dropped(job.path("completions"), "only as many pods as parallelism gives run, once each");
        }
        job.ignore("completionMode"); // every pod has an index
        job.drop(
                "podFailurePolicy",
                "runPolicy.fatalExitCodes fails the job at once, and evictions never count as failures");
        int podsPerJob = Math.min(parallelism, completions);
        if (jobs == 0 || podsPerJob == 0) {
            job.drop("template", "it has no pods");
        } else {
            groups.add(new Group(name, jobs, podsPerJob, replicated, job, new Template(job, "")));
        }
    }

    private String network(Fields network) {
        String subdomain = network.peek("subdomain").asText("");
        network.dropUnless("subdomain", setName, "the pods' domain is the job's name");
        network.dropUnless("enableDNSHostnames", "true", "the pods always have DNS names");
        network.dropUnless("publishNotReadyAddresses", "true", "the pods always have DNS names");
        return subdomain.isEmpty() ? setName : subdomain;
    }

    private Optional<String> coordinator(Fields coordinator) {
        int job = coordinator.count("jobIndex").orElse(0);
        int pod = coordinator.count("podIndex").orElse(0);
        return coordinator.text("replicatedJob").map(name -> {
            Group group = groups.stream()
                    .filter(candidate -> candidate.name().equals(name))
                    .findFirst()
                    .orElseThrow(
                            () -> new UserError(coordinator.path("replicatedJob") + " names no job that has pods"));
            return hostName(group, job, pod) + "." + setName;
        });
    }

    private String hostName(Group group, int job, int pod) {
        return setName + "-" + group.name() + "-" + ((long) job * group.podsPerJob() + pod);
    }

    /** A JobSet's host names have a Job's index and a pod's, and ours have one index. */
    private void renameHosts(Template template, Group target, String subdomain) {
        String prefix = "(?<![-\\w])" + Pattern.quote(setName + "-" + target.name() + "-");
        template.rewrite(
                Pattern.compile(prefix + "(\\d{1,5})-(\\d{1,5})(\\." + Pattern.quote(subdomain) + ")?(?![-\\w])"),
                match -> hostName(target, Integer.parseInt(match.group(1)), Integer.parseInt(match.group(2)))
                        + (match.group(3) == null ? "" : "." + setName));
        template.warnOf(
                Pattern.compile(
                        prefix + "(\\d+-)?[${%]\\S*|[$}][)}\\w(]*-" + Pattern.quote(target.name()) + "-\\d+-\\S*"),
                "seems to build a host name; the names are now " + setName + "-" + target.name() + "-<index>."
                        + setName);
    }

    private void addRole(Group group) {
        Template template = group.template();
        if (group.jobs() == 1) {
            template.fixValueOf("jobset.sigs.k8s.io/job-index", "0");
        } else if (group.podsPerJob() == 1) {
            template.renameLabel("jobset.sigs.k8s.io/job-index", "commjob.io/role-index");
        }
        template.fixValueOf("jobset.sigs.k8s.io/replicatedjob-replicas", String.valueOf(group.jobs()));
        if (group.jobs() > 1) {
            old.notes()
                    .check(
                            group.job().path("parallelism"),
                            "the completion index now counts through all pods of the role, and not within each Job");
        }
        boolean sameAsOurs = groups.size() == 1 && group.jobs() == 1;
        template.variable("RANK")
                .filter(rank ->
                        !sameAsOurs || !rank.toString().matches(".*(job-completion-index|JOB_COMPLETION_INDEX).*"))
                .ifPresent(_ -> old.notes()
                        .check(template.appPath("env"), "RANK is replaced with the pod's index in the whole job"));
        int pods = (int) Math.min((long) group.jobs() * group.podsPerJob(), Integer.MAX_VALUE);
        template.addAsRole(spec, group.name(), pods, 1, "PerPod");
    }

    /** The set's own limit if it has one, and otherwise the largest of its Jobs'. */
    private void restarts(Fields failurePolicy, ObjectNode policy) {
        Optional<Integer> ofSet = failurePolicy.count("maxRestarts");
        ofSet.ifPresent(limit -> policy.put("backoffLimit", limit));
        for (Group group : groups) {
            if (ofSet.isPresent()) {
                group.job().dropUnless("backoffLimit", "0", "maxRestarts limits all restarts");
            }
            group.job()
                    .count("backoffLimit")
                    .ifPresent(limit -> policy.put(
                            "backoffLimit",
                            Math.max(limit, policy.path("backoffLimit").asInt())));
        }
        failurePolicy.dropUnless("restartStrategy", "InPlaceRestart", "a restart keeps the pods that are healthy");
        failurePolicy.drop(
                "rules", "runPolicy.fatalExitCodes fails the job at once, and evictions never count as failures");
    }

    /** A Job's deadline starts again at each restart, and ours does not. So it fits only a set that never restarts. */
    private void deadline(ObjectNode policy) {
        String name = "activeDeadlineSeconds";
        boolean shared =
                groups.stream().map(group -> group.job().peek(name)).distinct().count() == 1;
        for (Group group : groups) {
            if (shared && policy.path("backoffLimit").asInt() == 0) {
                group.job().count(name).ifPresent(seconds -> policy.put(name, seconds));
            }
            group.job().drop(name, "runPolicy.activeDeadlineSeconds is one deadline for all roles and restarts");
        }
    }
}
