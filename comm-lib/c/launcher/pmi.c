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

enum { LINE_BYTES = 512 };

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

void pmi_begin(const struct options *options) {
    char *path = format("%s/pmi.env", options->directory);
    if (is_wanted() && access(path, R_OK) == 0) {
        if (starts_ranks(options)) {
            make_folder(options);
        } else {
            lone_ranks_warn(options);
        }
    }
    free(path);
}

void pmi_end(const struct options *options) {
    if (files != NULL) {
        char *name = format("%s/mpi", options->directory);
        remove_tree(files);
        remove_tree(name);
        free(name);
        free(files);
        files = NULL;
    }
}

// PodDirectory.java describes the file.
static void read_variables(const char *path, int local_rank) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        fail(path);
    }
    char line[LINE_BYTES];
    while (fgets(line, sizeof line, file) != NULL) {
        char *rest = line;
        const char *whose = strsep(&rest, " ");
        const char *name = strsep(&rest, "=");
        const char *value = strsep(&rest, "\n");
        int rank = -1;
        if (value != NULL && (strcmp(whose, "default") == 0 || (parse_count(whose, &rank) && rank == local_rank))) {
            setenv(name, value, rank >= 0);
        }
    }
    (void)fclose(file);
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
    char *path = format("%s/pmi.env", options->directory);
    read_variables(path, local_rank);
    free(path);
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
