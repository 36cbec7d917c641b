#include "environment.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "defaults.h"
#include "pmi.h"
#include "preload.h"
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

static bool has_address(const struct sockaddr *address, const char *wanted) {
    char text[INET6_ADDRSTRLEN] = "";
    if (address != NULL && address->sa_family == AF_INET) {
        inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, text, sizeof text);
    } else if (address != NULL && address->sa_family == AF_INET6) {
        inet_ntop(AF_INET6, &((const struct sockaddr_in6 *)address)->sin6_addr, text, sizeof text);
    }
    return strcmp(text, wanted) == 0;
}

// Gloo and TensorPipe listen at the address of the host's name, which on a node is often a loopback one.
static void name_host_interface(void) {
    const char *address = getenv("COMMJOB_HOST_ADDRESS");
    struct ifaddrs *interfaces = NULL;
    if (address == NULL || *address == '\0' || getifaddrs(&interfaces) != 0) {
        return;
    }
    for (const struct ifaddrs *interface = interfaces; interface != NULL; interface = interface->ifa_next) {
        if (has_address(interface->ifa_addr, address)) {
            setenv("GLOO_SOCKET_IFNAME", interface->ifa_name, 0);
            setenv("TP_SOCKET_IFNAME", interface->ifa_name, 0);
            break;
        }
    }
    freeifaddrs(interfaces);
}

// A container's seccomp profile may forbid reading another process's memory. MPICH would then fail, and Open MPI 4
// would warn at every large message.
static void avoid_forbidden_copies(void) {
    char from = 0;
    char to = 0;
    if (process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0) != 1) {
        setenv("MPIR_CVAR_CH4_CMA_ENABLE", "0", 0);
        setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", 0);
        setenv("OMPI_MCA_smsc", "^cma", 0);
    }
}

void environment_prepare(const struct options *options, const struct run_command *run, int local_rank) {
    defaults_apply_place(options->directory, options->command);
    if (options->per_pod && options->ranks > 1) {
        unsetenv("RANK");
        unsetenv("LOCAL_RANK");
    } else {
        set_owned("RANK", format("%d", options->first_rank + local_rank));
        set_owned("LOCAL_RANK", format("%d", local_rank));
    }
    set_owned("COMMJOB_FIRST_RANK", format("%d", options->first_rank));
    set_owned("COMMJOB_ATTEMPT", format("%d", run->attempt));
    setenv("COMMJOB_DIR", options->directory, 1);
    set_owned("COMMJOB_CLASSPATH", format("%s/java/commjob-client.jar", options->directory));
    append_to_path("PYTHONPATH", options->directory, "python");
    append_to_path("LD_LIBRARY_PATH", options->directory, "lib");
    preload_prepare(options);
    swap_name_for_address("MASTER_ADDR", options->master_name, run->master_address);
    swap_name_for_address("PET_MASTER_ADDR", options->master_name, run->master_address);
    name_host_interface();
    avoid_forbidden_copies();
    pmi_set_variables(options, local_rank);
    // torchrun would kill its ranks 30 s after SIGTERM, whatever the pod's grace period is.
    char *grace_seconds = format("%d", run->grace_ms / 1000);
    setenv("TORCH_ELASTIC_SHUTDOWN_TIMEOUT", grace_seconds, 0);
    free(grace_seconds);
    setenv("PYTHONUNBUFFERED", "1", 0);
    if (options->ranks > 1) {
        setenv("OMP_NUM_THREADS", "1", 0);
    }
}
