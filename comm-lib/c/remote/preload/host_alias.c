// Open MPI 5 knows a node by the host name that its daemon reports, and hangs if two report the same. Pods share a host
// name under commjob run, and with hostNetwork on one node. This library gives the daemon its pod's alias instead.
//
// It is linked with no C library, so that it loads under glibc and musl alike.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

int gethostname(char *name, size_t len) {
    struct utsname system;
    if (uname(&system) != 0) {
        return -1;
    }
    const char *alias = getenv("COMMJOB_HOST_ALIAS");
    // The ranks inherit the library, and keep the true name.
    const char *answer = alias != NULL && strcmp(program_invocation_short_name, "prted") == 0 ? alias : system.nodename;
    if (strlen(answer) >= len) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(name, answer, strlen(answer) + 1);
    return 0;
}
