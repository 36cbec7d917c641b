#include "orphans.h"

#include <dirent.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

// Any more wait until some of these have exited.
enum { MAX_TERMINATED = 4096 };

static pid_t terminated[MAX_TERMINATED];
static int terminated_count;

static int index_of(pid_t pid) {
    int index = terminated_count - 1;
    while (index >= 0 && terminated[index] != pid) {
        index--;
    }
    return index;
}

// Returns 0 after the last one.
static pid_t next_child(DIR *processes) {
    for (const struct dirent *entry = readdir(processes); entry != NULL; entry = readdir(processes)) {
        int pid = 0;
        siginfo_t ignored;
        // waitid succeeds only for this process's own children.
        if (parse_count(entry->d_name, &pid) && waitid(P_PID, (id_t)pid, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0) {
            return pid;
        }
    }
    return 0;
}

// A process that has left its rank's group could belong to any rank.
static bool rank_has_exited(const struct rank *ranks, int count, pid_t pid) {
    pid_t group = getpgid(pid);
    bool all = true;
    for (int i = 0; i < count; i++) {
        if (!ranks[i].group_gone && (ranks[i].pid == group || ranks[i].pid == pid)) {
            return ranks[i].exited;
        }
        all = all && ranks[i].exited;
    }
    return all;
}

void orphans_terminate(const struct rank *ranks, int count) {
    DIR *processes = opendir("/proc");
    if (processes == NULL) {
        return;
    }
    for (pid_t pid = next_child(processes); pid != 0 && terminated_count < MAX_TERMINATED;
         pid = next_child(processes)) {
        if (index_of(pid) < 0 && rank_has_exited(ranks, count, pid)) {
            terminated[terminated_count++] = pid;
            kill(pid, SIGTERM);
            kill(pid, SIGCONT);
        }
    }
    closedir(processes);
}

void orphans_kill(void) {
    DIR *processes = opendir("/proc");
    if (processes == NULL) {
        return;
    }
    for (pid_t pid = next_child(processes); pid != 0; pid = next_child(processes)) {
        kill(pid, SIGKILL);
    }
    closedir(processes);
}

void orphans_forget(pid_t pid) {
    int index = index_of(pid);
    if (index >= 0) {
        terminated[index] = terminated[--terminated_count];
    }
}
