#include "channel/roster.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { WORLD, SELF, POD, NODE, FIRST_ROLE };
static const char *const FIXED_SETS[] = {"mpi://WORLD", "mpi://SELF", "commjob://pod", "commjob://node"};
#define ROLE_PREFIX "commjob://role/"

static int unreadable(const char *path, const char *why) {
    return FAIL(COMMJOB_NO_SIDECAR, "Cannot read the sidecar's roster %s (%s).", path, why);
}

static int read_text(const char *path, char **text) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return unreadable(path, strerror(errno));
    }
    size_t room = 0;
    ssize_t length = getdelim(text, &room, '\0', file);
    (void)fclose(file);
    return length > 0 ? COMMJOB_OK : unreadable(path, "it is empty");
}

static bool parse_pod(char *line, commjob_pod *pod) {
    char *fields[6];
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        fields[i] = strsep(&line, "\t");
        if (fields[i] == NULL) {
            return false;
        }
    }
    *pod = (commjob_pod){.first_rank = (int)strtol(fields[0], NULL, 10),
                         .ranks = (int)strtol(fields[1], NULL, 10),
                         .name = fields[2],
                         .role = fields[3],
                         .node = fields[4],
                         .address = fields[5]};
    return pod->ranks > 0;
}

static bool parse_pods(struct roster *roster, size_t lines) {
    commjob_job *job = &roster->job;
    int ranks = 0;
    for (char *rest = roster->text; (size_t)job->pod_count < lines && rest != NULL && *rest != '\0'; job->pod_count++) {
        commjob_pod *pod = &roster->pods[job->pod_count];
        if (!parse_pod(strsep(&rest, "\n"), pod) || pod->first_rank != ranks || pod->ranks > job->size - ranks) {
            return false;
        }
        ranks += pod->ranks;
        roster->pod_list[job->pod_count] = pod;
        if (job->rank >= pod->first_rank && job->rank < ranks) {
            roster->own_pod = pod;
        }
    }
    return roster->own_pod != NULL;
}

static int find_set(const struct roster *roster, const char *name) {
    for (int set = 0; set < roster->job.process_set_count; set++) {
        if (strcmp(roster->set_names[set], name) == 0) {
            return set;
        }
    }
    return -1;
}

static int add_set(struct roster *roster, const char *prefix, const char *suffix) {
    char *name = NULL;
    if (asprintf(&name, "%s%s", prefix, suffix) < 0) {
        return NO_MEMORY();
    }
    if (find_set(roster, name) < 0) {
        roster->set_names[roster->job.process_set_count++] = name;
    } else {
        free(name);
    }
    return COMMJOB_OK;
}

static int name_sets(struct roster *roster) {
    for (int set = 0; set < FIRST_ROLE; set++) {
        TRY(add_set(roster, FIXED_SETS[set], ""));
    }
    for (int pod = 0; pod < roster->job.pod_count; pod++) {
        TRY(add_set(roster, ROLE_PREFIX, roster->pods[pod].role));
    }
    return COMMJOB_OK;
}

int roster_read(struct roster *roster, const char *path) {
    TRY(read_text(path, &roster->text));
    size_t lines = 1;
    for (const char *at = roster->text; *at != '\0'; at++) {
        lines += *at == '\n';
    }
    roster->pods = calloc(lines, sizeof *roster->pods);
    roster->pod_list = (const commjob_pod **)calloc(lines, sizeof *roster->pod_list);
    roster->set_names = (char **)calloc(lines + FIRST_ROLE, sizeof *roster->set_names);
    if (roster->pods == NULL || roster->pod_list == NULL || roster->set_names == NULL) {
        return NO_MEMORY();
    }
    roster->job.pods = roster->pod_list;
    roster->job.process_sets = (const char *const *)roster->set_names;
    return parse_pods(roster, lines) ? name_sets(roster) : unreadable(path, "it is malformed");
}

void roster_free(struct roster *roster) {
    for (int set = 0; set < roster->job.process_set_count; set++) {
        free(roster->set_names[set]);
    }
    free((void *)roster->set_names);
    free((void *)roster->pod_list);
    free(roster->pods);
    free(roster->text);
}

static bool is_in_set(const struct roster *roster, int set, const commjob_pod *pod) {
    switch (set) {
    case WORLD:
        return true;
    case SELF:
    case POD:
        return pod == roster->own_pod;
    case NODE:
        return strcmp(pod->node, roster->own_pod->node) == 0;
    default:
        return strcmp(pod->role, roster->set_names[set] + strlen(ROLE_PREFIX)) == 0;
    }
}

static int no_such_set(const struct roster *roster, const char *name) {
    error_set("There is no process set \"%s\"; this job has %s", name, roster->set_names[0]);
    for (int set = 1; set < roster->job.process_set_count; set++) {
        error_set("%s, %s", commjob_error_message(), roster->set_names[set]);
    }
    return INVALID("%s.", commjob_error_message());
}

int roster_process_set(const struct roster *roster, const char *name, commjob_group *group) {
    int set = find_set(roster, name);
    if (set < 0) {
        return no_such_set(roster, name);
    }
    int *ranks = malloc((size_t)roster->job.size * sizeof *ranks);
    if (ranks == NULL) {
        return NO_MEMORY();
    }
    int size = 0;
    for (const commjob_pod *pod = roster->pods; pod < roster->pods + roster->job.pod_count; pod++) {
        int end = is_in_set(roster, set, pod) ? pod->first_rank + pod->ranks : 0;
        for (int rank = pod->first_rank; rank < end; rank++) {
            if (set != SELF || rank == roster->job.rank) {
                ranks[size++] = rank;
            }
        }
    }
    *group = (commjob_group){.size = size, .job_ranks = ranks};
    return COMMJOB_OK;
}
