#include "pmi.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lone_ranks.h"
#include "support.h"

// The text of the sidecar's pmi.env for this attempt, or NULL. PodDirectory.java describes it.
static char *instructions;

// The folder for the MPI library's own files in this attempt, or NULL.
static char *files;

static bool is_wanted(void) {
    const char *value = getenv("COMMJOB_PMI");
    return value == NULL || strcasecmp(value, "false") != 0;
}

// Whether the launcher starts each rank itself. If not, the command has its own way to tell its ranks apart.
static bool starts_ranks(const struct options *options) {
    return !options->once && (!options->per_pod || options->ranks == 1);
}

// Killed ranks leave their segments behind, and a restart keeps the container. So they get a folder that is removed.
// In a pod it is in /dev/shm, since the shared volume has room only for the arenas.
static void make_folder(const struct options *options) {
    char *name = format("%s/mpi", options->directory);
    remove_tree(name);
    files = format("/dev/shm/commjob-mpi-XXXXXX");
    if (options->local || mkdtemp(files) == NULL || symlink(files, name) != 0) {
        rmdir(files);
        free(files);
        files = format("%s", name);
        mkdir(files, S_IRWXU);
    }
    chmod(files, S_IRWXU | S_IRWXG | S_IRWXO | S_ISVTX); // the command may change to another user
    free(name);
}

// Returns whether there are any. They are kept, since a restarted sidecar may replace the file while the ranks still
// run.
static bool read_instructions(const struct options *options) {
    char *path = format("%s/pmi.env", options->directory);
    FILE *file = fopen(path, "re");
    free(path);
    if (file == NULL) {
        return false;
    }
    size_t capacity = 0;
    bool found = getdelim(&instructions, &capacity, '\0', file) > 0;
    (void)fclose(file);
    return found;
}

void pmi_begin(const struct options *options) {
    if (is_wanted() && read_instructions(options)) {
        if (starts_ranks(options)) {
            make_folder(options);
        } else {
            lone_ranks_warn(options);
        }
    }
}

// Takes the next line whose first word is this one, and returns the rest of it.
static char *next_line(char **rest, const char *wanted) {
    while (*rest != NULL) {
        char *line = strsep(rest, "\n");
        const char *word = strsep(&line, " ");
        if (line != NULL && strcmp(word, wanted) == 0) {
            return line;
        }
    }
    return NULL;
}

static void remove_files(const struct options *options) {
    char *rest = instructions;
    for (const char *name = NULL; (name = next_line(&rest, "remove")) != NULL;) {
        char *path = format("/dev/shm/%s", name);
        unlink(path);
        free(path);
    }
    char *link = format("%s/mpi", options->directory);
    remove_tree(files);
    remove_tree(link);
    free(link);
}

void pmi_end(const struct options *options) {
    if (files != NULL) {
        remove_files(options);
    }
    free(files);
    free(instructions);
    files = NULL;
    instructions = NULL;
}

static void set_variables(const char *whose, bool overwrite) {
    char *copy = format("%s", instructions);
    char *rest = copy;
    for (char *value = NULL; (value = next_line(&rest, whose)) != NULL;) {
        const char *name = strsep(&value, "=");
        setenv(name, value == NULL ? "" : value, overwrite);
    }
    free(copy);
}

static bool is_oversubscribed(const struct options *options) {
    int ranks = options->ranks;
    cpu_set_t cpus;
    if (options->local) {
        parse_count(getenv("WORLD_SIZE"), &ranks);
    }
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && ranks > CPU_COUNT(&cpus);
}

void pmi_set_variables(const struct options *options, int local_rank) {
    if (files == NULL) {
        return;
    }
    char *own = format("%d", local_rank);
    set_variables(own, true);
    set_variables("default", false);
    free(own);
    unsetenv("PMI_FD"); // of an srun or mpiexec that started commjob run; MPICH would prefer it
    setenv("OMPI_MCA_btl_vader_backing_directory", files, 0);
    setenv("OMPI_MCA_btl_sm_backing_directory", files, 0);
    setenv("OMPI_MCA_osc_sm_backing_directory", files, 0);
    setenv("OMPI_MCA_osc_rdma_backing_directory", files, 0);
    // As mpirun does. Otherwise a rank spins through its time slice while its peer waits for the core.
    if (is_oversubscribed(options)) {
        setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    }
    // Open MPI leaves loopback out between nodes, and local pods may have nothing else.
    if (options->local && getenv("OMPI_MCA_btl_tcp_if_exclude") == NULL) {
        setenv("OMPI_MCA_btl_tcp_if_include", "lo", 0);
    }
}
