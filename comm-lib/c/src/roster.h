// The job's pods, and the named groups that one rank sees.
#pragma once

#include "commjob.h"

struct roster {
    commjob_job job;
    const commjob_pod *own_pod;
    char *text;
    commjob_pod *pods;
    const commjob_pod **pod_list;
    char **set_names;
};

// Fills in the pods and process sets of roster->job, given its rank. Whatever the result, roster_free() follows.
int roster_read(struct roster *roster, const char *path);
void roster_free(struct roster *roster);

int roster_process_set(const struct roster *roster, const char *name, commjob_group *group);
