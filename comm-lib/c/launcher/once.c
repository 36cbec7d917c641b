#include "once.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

// Lists of variables end with NULL. Open MPI 4, Open MPI 5, MPICH and Intel MPI each have their own names.
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { MAX_VALUE_BYTES = 64 };

int once_process_count(const struct options *options) {
    return options->first_pod ? 2 : 1;
}

bool once_is_server(const struct options *options, int index) {
    return options->once && index == once_process_count(options) - 1;
}

static void set_defaults(const char *const *names, const char *value) {
    for (; *names != NULL; names++) {
        setenv(*names, value, 0);
    }
}

static void set_default_paths(const char *const *names, const char *directory, const char *file) {
    char *path = format("%s/%s", directory, file);
    set_defaults(names, path);
    free(path);
}

// From one of the sidecar's files, unless that is empty.
static void set_defaults_from(const char *const *names, const char *directory, const char *name) {
    char value[MAX_VALUE_BYTES + 1] = "";
    char *path = format("%s/%s", directory, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        if (read(file, value, MAX_VALUE_BYTES) > 0) {
            set_defaults(names, value);
        }
        close(file);
    }
    free(path);
}

static void unset(const char *const *names) {
    for (; *names != NULL; names++) {
        unsetenv(*names);
    }
}

static void name_agent_and_hosts(const char *directory) {
    set_default_paths(NAMES("OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent", "HYDRA_LAUNCHER_EXEC",
                            "I_MPI_HYDRA_BOOTSTRAP_EXEC", "COMMJOB_RSH"),
                      directory, "bin/commjob-rsh");
    set_defaults(NAMES("HYDRA_LAUNCHER", "I_MPI_HYDRA_BOOTSTRAP"), "rsh");
    set_default_paths(NAMES("OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile"), directory,
                      "remote/hostfile");
    set_default_paths(NAMES("HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE"), directory, "remote/hostfile.hydra");

    const char *path = getenv("PATH");
    char *longer = format("%s/remote/bin:%s", directory, path == NULL ? "/usr/local/bin:/usr/bin:/bin" : path);
    setenv("PATH", longer, 1);
    free(longer);
}

static bool mentions(char **words, const char *text) {
    for (; *words != NULL; words++) {
        if (strstr(*words, text) != NULL) {
            return true;
        }
    }
    return false;
}

static void choose_network(const struct options *options) {
    // Otherwise Hydra's proxies would call back by this pod's bare host name, which other pods cannot resolve.
    set_defaults_from(NAMES("HYDRA_IFACE", "I_MPI_HYDRA_IFACE"), options->directory, "remote/interface");
    // Open MPI's ranks avoid loopback unless told, and refuse a list to include beside one to exclude.
    if (options->local && !mentions(options->command, "_if_exclude") && !mentions(environ, "_if_exclude")) {
        setenv("OMPI_MCA_btl_tcp_if_include", "lo", 0);
    }
}

static void prepare_command(const struct options *options) {
    choose_network(options);
    // Each pod would bind its first rank to the node's first core.
    set_defaults(NAMES("OMPI_MCA_hwloc_base_binding_policy", "PRTE_MCA_hwloc_default_binding_policy"), "none");
    set_defaults(NAMES("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"), "1");

    setenv(FIRST_POD_DIRECTORY, options->directory, 1);
    unset(NAMES("COMMJOB_FIRST_RANK", "COMMJOB_ROLE", "NODE_RANK", "GROUP_RANK", "PET_NODE_RANK",
                "JOB_COMPLETION_INDEX", "COMMJOB_HOST_ADDRESS"));
    if (options->ranks == 0) {
        unset(NAMES("LOCAL_WORLD_SIZE", "PET_NPROC_PER_NODE"));
    }
    if (options->local) {
        unsetenv("COMMJOB_DIR"); // on a cluster it is the same in every pod
    }
}

static char **prepare_server(const struct options *options, const struct run_command *run) {
    if (options->local) {
        // Open MPI names these files by host and local rank, and here all pods have one host name.
        set_defaults(NAMES("OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base",
                           "OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory",
                           "OMPI_MCA_osc_sm_backing_directory", "OMPI_MCA_osc_rdma_backing_directory"),
                     options->directory);
    }
    set_defaults_from(NAMES("COMMJOB_HOST_ALIAS"), options->directory, "remote/alias");
    // It must survive a signal that comes before it can block them itself.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    static char *words[4];
    words[0] = format("%s/bin/commjob-rsh", options->directory);
    words[1] = "--serve";
    words[2] = format("%d", run->grace_ms);
    return words;
}

char **once_prepare(const struct options *options, const struct run_command *run, int index) {
    unset(NAMES("RANK", "LOCAL_RANK"));
    name_agent_and_hosts(options->directory);
    if (once_is_server(options, index)) {
        return prepare_server(options, run);
    }
    prepare_command(options);
    return options->command;
}
