#include "rank.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "environment.h"
#include "once.h"
#include "support.h"

enum { READ_END, WRITE_END };

static void prepare_child(pid_t launcher, int out, int err) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher) {
        _exit(EXIT_FAILURE);
    }
    // A process group in the background must not read the terminal.
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
    }
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    unblock_signals();
}

static void open_pipe(int ends[2]) {
    if (pipe2(ends, O_CLOEXEC) != 0) {
        fail("cannot make a pipe");
    }
}

static void capture(struct stream *stream, const int ends[2], int sink, const char *prefix, bool to_log) {
    close(ends[WRITE_END]);
    fcntl(ends[READ_END], F_SETFL, O_NONBLOCK);
    stream_open(stream, ends[READ_END], sink, prefix, to_log);
}

static char *prefix_for(const struct options *options, int index) {
    if (!options->prefix || options->once) {
        return format("%s", "");
    }
    if (options->per_pod && options->ranks > 1) {
        return format("[%d-%d] ", options->first_rank, options->first_rank + options->ranks - 1);
    }
    return format("[%d] ", options->first_rank + index);
}

int rank_start(struct rank *rank, const struct options *options, const struct run_command *run, int index) {
    int out[2];
    int err[2];
    int exec_error[2]; // closed by a successful exec; otherwise it carries errno
    open_pipe(out);
    open_pipe(err);
    open_pipe(exec_error);
    pid_t launcher = getpid();
    *rank = (struct rank){.pid = fork()};
    int error = rank->pid < 0 ? errno : 0;
    if (rank->pid == 0) {
        prepare_child(launcher, out[WRITE_END], err[WRITE_END]);
        environment_prepare(options, run, index);
        char **words = options->once ? once_prepare(options, run, index) : options->command;
        execvp(words[0], words);
        error = errno;
        _exit(write(exec_error[WRITE_END], &error, sizeof error) < 0 ? EXIT_FAILURE : 127);
    }
    close(exec_error[WRITE_END]);
    if (rank->pid > 0 && read(exec_error[READ_END], &error, sizeof error) > 0) {
        waitpid(rank->pid, NULL, 0);
    }
    close(exec_error[READ_END]);
    char *prefix = prefix_for(options, index);
    capture(&rank->out, out, STDOUT_FILENO, prefix, !options->local);
    capture(&rank->err, err, STDERR_FILENO, prefix, !options->local);
    free(prefix);
    if (error != 0) {
        stream_close(&rank->out);
        stream_close(&rank->err);
    }
    return error;
}

bool rank_is_gone(struct rank *rank) {
    // Remembered, because the group's id may be reused afterwards.
    if (rank->exited && !rank->group_gone && kill(-rank->pid, 0) != 0) {
        rank->group_gone = true;
    }
    return rank->group_gone;
}

void rank_signal(const struct rank *rank, int signal_number) {
    if (!rank->exited) {
        kill(rank->pid, signal_number);
    }
}

void rank_signal_group(struct rank *rank, int signal_number) {
    if (!rank_is_gone(rank)) {
        kill(-rank->pid, signal_number);
        rank_signal(rank, signal_number); // it may have left the group
    }
}
