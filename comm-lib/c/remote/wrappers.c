#include "wrappers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

enum { NOT_FOUND_EXIT = 127 };

static bool is_another_program(const char *path) {
    struct stat own;
    struct stat other;
    return stat("/proc/self/exe", &own) == 0 && stat(path, &other) == 0 &&
           (own.st_dev != other.st_dev || own.st_ino != other.st_ino);
}

void exec_wrapped(char **argv) {
    const char *variable = getenv("PATH");
    char *folders = format("%s", variable == NULL ? "" : variable);
    char *own_name = argv[0];
    for (char *rest = folders; rest != NULL;) {
        const char *folder = strsep(&rest, ":");
        argv[0] = format("%s/%s", *folder == '\0' ? "." : folder, program_invocation_short_name);
        if (is_another_program(argv[0])) {
            execv(argv[0], argv);
        }
        free(argv[0]);
    }
    argv[0] = own_name;
    free(folders);
}

// The options, which end with NULL, go before the caller's own.
static _Noreturn void exec_with(char **argv, char **options) {
    size_t count = 0;
    size_t added = 0;
    while (argv[count] != NULL) {
        count++;
    }
    while (options[added] != NULL) {
        added++;
    }
    char **words = (char **)resize(NULL, (count + added + 1) * sizeof *words);
    words[0] = argv[0];
    memcpy((void *)(words + 1), (void *)options, added * sizeof *words);
    memcpy((void *)(words + 1 + added), (void *)(argv + 1), count * sizeof *words);
    exec_wrapped(words);
    dprintf(STDERR_FILENO, "%s: there is no such command on the PATH\n", program_invocation_short_name);
    _exit(NOT_FOUND_EXIT);
}

static char *hostfile_option(void) {
    const char *hostfile = getenv("COMMJOB_HOSTFILE");
    return hostfile == NULL ? NULL : format("--hostfile=%s", hostfile);
}

// --hosts, --hostfile and --host-discovery-script exclude each other.
static bool names_hosts(char **argv) {
    for (char **word = argv + 1; *word != NULL; word++) {
        static const char *const options[] = {"-H", "-hostfile", "--hosts", "--hostfile", "--host-discovery-script"};
        for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
            if (strncmp(*word, options[i], strlen(options[i])) == 0) {
                return true;
            }
        }
    }
    return false;
}

void wrap_horovodrun(char **argv) {
    exec_with(argv, (char *[]){names_hosts(argv) ? NULL : hostfile_option(), NULL});
}

// A later --hostfile replaces ours. With one host, deepspeed would run its ranks here even if this pod has no slots.
void wrap_deepspeed(char **argv) {
    bool has_slots = getenv("LOCAL_WORLD_SIZE") != NULL;
    exec_with(argv, (char *[]){hostfile_option(), has_slots ? NULL : "--force_multi", NULL});
}
