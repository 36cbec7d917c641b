// Starts one of the Java programs of the folder that it lies in. A shell script would do, but the images have no shell.
// PROGRAM names the folder under lib/ that holds the program's jars, its jvm.options and its AOT cache.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CANNOT_START = 127, MAX_OWN_ARGUMENTS = 10, REAL_TIME_SIGNALS = 16 };

// The time that packaging/assemble gives every jar: 2026-01-01T00:00:00Z.
static const time_t JAR_TIME = 1767225600;

_Noreturn static void fail(const char *action, const char *object) {
    (void)fprintf(stderr, "commjob: cannot %s %s: %s\n", action, object, strerror(errno));
    exit(CANNOT_START);
}

static char *join(const char *before, const char *middle, const char *after) {
    char *text = NULL;
    if (asprintf(&text, "%s%s%s", before, middle, after) < 0) {
        fail("allocate", "memory");
    }
    return text;
}

// The folder above bin/, with links resolved.
static const char *find_home(void) {
    static char path[PATH_MAX];
    if (realpath("/proc/self/exe", path) == NULL) {
        fail("resolve", "/proc/self/exe");
    }
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(path, '/');
        if (slash != NULL) {
            *slash = '\0';
        }
    }
    return path;
}

static int is_jar(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix != NULL && strcmp(suffix, ".jar") == 0;
}

// The JVM accepts an AOT cache only for the same jars, in the same order and with the same times. After refusing one it
// complains, and starts more slowly than if it had been given none. So `as_built` tells whether a copy kept the times.
static char *class_path(const char *folder, bool *as_built) {
    struct dirent **jars = NULL;
    int count = scandir(folder, &jars, is_jar, alphasort);
    if (count < 0) {
        fail("read", folder);
    }
    char *path = join("", "", "");
    *as_built = true;
    for (int i = 0; i < count; i++) {
        char *jar = join(folder, "/", jars[i]->d_name);
        struct stat about;
        *as_built = *as_built && stat(jar, &about) == 0 && about.st_mtime == JAR_TIME;
        char *longer = join(path, i == 0 ? "" : ":", jar);
        free(path);
        free(jar);
        path = longer;
    }
    return path;
}

// In the C locale Java garbles arguments and file names that are not ASCII. Python makes the same change (PEP 538).
static void prefer_utf8(void) {
    const char *locale = getenv("LC_CTYPE");
    if (locale == NULL || *locale == '\0') {
        locale = getenv("LANG");
    }
    if (locale == NULL || *locale == '\0' || strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0) {
        setenv("LC_CTYPE", "C.UTF-8", 1);
    }
}

static void prepare_for_ucx(void) {
    // UCX would take over the signals that the JVM needs.
    setenv("UCX_ERROR_SIGNALS", "", 0);
    // The providers that ship beside libibverbs, which otherwise loads only those listed in /etc/libibverbs.d.
    setenv("RDMAV_DRIVERS", "bnxt_re:cxgb4:efa:erdma:hfi1verbs:hns:ionic:irdma:mana:mlx4:mlx5:qedr:rxe:siw", 0);
}

// For the PMIx server library, which the sidecar loads when a rank first speaks PMIx.
static void prepare_for_pmix(const char *home) {
    setenv("PMIX_MCA_gds", "hash", 1);
    setenv("PMIX_MCA_mca_base_component_path", join("", home, "/pmix/components"), 1);
}

// Each attempt has new threads, and glibc would keep the large buffers that they free in an arena for each.
static void return_freed_memory(void) {
    setenv("MALLOC_MMAP_THRESHOLD_", "131072", 0);
    setenv("MALLOC_ARENA_MAX", "2", 0);
}

static void add_unless_ignored(sigset_t *set, int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
        sigaddset(set, number);
    }
}

// `commjob run` passes signals on to the ranks. Java cannot handle all of them, so they are blocked for it to wait for.
static void block_user_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGURG, SIGXCPU};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        add_unless_ignored(&set, numbers[i]);
    }
    for (int i = 0; i < REAL_TIME_SIGNALS; i++) {
        add_unless_ignored(&set, SIGRTMIN + i);
    }
    sigprocmask(SIG_SETMASK, &set, NULL);
    // The JVM would use SIGUSR2 itself.
    setenv("_JAVA_SR_SIGNUM", "60", 1);
}

int main(int argc, char **argv) {
    const char *home = find_home();
    setenv("COMMJOB_HOME", home, 1);
    prefer_utf8();
    if (strcmp(PROGRAM, "sidecar") == 0) {
        prepare_for_ucx();
        prepare_for_pmix(home);
        return_freed_memory();
    }

    char **command = (char **)calloc(MAX_OWN_ARGUMENTS + (size_t)argc, sizeof(char *));
    if (command == NULL) {
        fail("allocate", "memory");
    }
    char *folder = join("", home, "/lib/" PROGRAM);
    char *cache = join("", folder, "/classes.aot");
    bool as_built = false;
    char **next = command;
    *next++ = join("", home, "/runtime/bin/java");
    *next++ = join("-Djava.library.path=", home, "/ucx");
    if (strcmp(PROGRAM, "cli") == 0 && argc > 1 && strcmp(argv[1], "run") == 0) {
        block_user_signals();
        *next++ = "-Xrs";
        // It only watches the job, whose processes need the cores.
        *next++ = "-XX:TieredStopAtLevel=1";
    }
    *next++ = "-cp";
    *next++ = class_path(folder, &as_built);
    if (as_built && access(cache, R_OK) == 0) {
        *next++ = join("-XX:AOTCache=", cache, "");
        // A user's JVM options may rule the cache out. The JVM would say so on standard output, among a job's results.
        *next++ = "-Xlog:aot*=off,cds*=off";
    }
    *next++ = join("@", folder, "/jvm.options");
    for (int i = 1; i < argc; i++) {
        *next++ = argv[i];
    }
    execv(command[0], command);
    fail("run", command[0]);
}
