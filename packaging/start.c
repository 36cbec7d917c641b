// Starts one of the Java programs of the folder that it lies in. A shell script would do, but the images have no shell.
// PROGRAM names the folder under lib/ that holds the program's jars and its jvm.options.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CANNOT_START = 127, OWN_ARGUMENTS = 5 };

_Noreturn static void fail(const char *action, const char *object) {
    (void)fprintf(stderr, "commjob: cannot %s %s: %s\n", action, object, strerror(errno));
    exit(CANNOT_START);
}

static char *join(const char *before, const char *home, const char *after) {
    char *text = NULL;
    if (asprintf(&text, "%s%s%s", before, home, after) < 0) {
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

int main(int argc, char **argv) {
    const char *home = find_home();
    setenv("COMMJOB_HOME", home, 1);
    prefer_utf8();
    if (strcmp(PROGRAM, "sidecar") == 0) {
        prepare_for_ucx();
    }

    char **command = (char **)calloc(OWN_ARGUMENTS + (size_t)argc, sizeof(char *));
    if (command == NULL) {
        fail("allocate", "memory");
    }
    command[0] = join("", home, "/runtime/bin/java");
    command[1] = join("-Djava.library.path=", home, "/ucx");
    command[2] = "-cp";
    command[3] = join("", home, "/lib/" PROGRAM "/*");
    command[4] = join("@", home, "/lib/" PROGRAM "/jvm.options");
    for (int i = 1; i < argc; i++) {
        command[OWN_ARGUMENTS + i - 1] = argv[i];
    }
    execv(command[0], command);
    fail("run", command[0]);
}
