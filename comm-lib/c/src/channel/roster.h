// The job's pods, and its process sets as one rank sees them.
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

// Fills in the pods and process sets of roster->job, given its rank. Call roster_free(), even after an error.
int roster_read(struct roster *roster, const char *path);
void roster_free(struct roster *roster);

int roster_process_set(const struct roster *roster, const char *name, commjob_group *group);
