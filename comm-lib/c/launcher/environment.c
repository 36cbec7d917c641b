#include "environment.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"

static void set_owned(const char *name, char *value) {
    setenv(name, value, 1);
    free(value);
}

// A user's own value is left alone.
static void swap_name_for_address(const char *variable, const char *name, const char *address) {
    const char *value = getenv(variable);
    if (value != NULL && strcmp(value, name) == 0) {
        setenv(variable, address, 1);
    }
}

// Appended, so that a client in the image wins.
static void append_to_path(const char *variable, const char *directory, const char *folder) {
    const char *path = getenv(variable);
    if (path == NULL || *path == '\0') {
        set_owned(variable, format("%s/%s", directory, folder));
    } else {
        set_owned(variable, format("%s:%s/%s", path, directory, folder));
    }
}

void environment_prepare(const struct options *options, int attempt, const char *master_address, int local_rank) {
    if (options->per_pod && options->ranks > 1) {
        unsetenv("RANK");
        unsetenv("LOCAL_RANK");
    } else {
        set_owned("RANK", format("%d", options->first_rank + local_rank));
        set_owned("LOCAL_RANK", format("%d", local_rank));
    }
    set_owned("COMMJOB_FIRST_RANK", format("%d", options->first_rank));
    set_owned("COMMJOB_ATTEMPT", format("%d", attempt));
    setenv("COMMJOB_DIR", options->directory, 1);
    set_owned("COMMJOB_CLASSPATH", format("%s/java/commjob-client.jar", options->directory));
    append_to_path("PYTHONPATH", options->directory, "python");
    append_to_path("LD_LIBRARY_PATH", options->directory, "lib");
    swap_name_for_address("MASTER_ADDR", options->master_name, master_address);
    swap_name_for_address("PET_MASTER_ADDR", options->master_name, master_address);
    setenv("PYTHONUNBUFFERED", "1", 0);
    if (options->ranks > 1) {
        setenv("OMP_NUM_THREADS", "1", 0);
    }
}
