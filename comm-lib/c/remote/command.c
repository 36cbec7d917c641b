#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { SIGNAL_EXIT_BASE = 128, NOT_FOUND_EXIT = 127 };
enum { READ_END, WRITE_END };
// The pipes' slots are their numbers in the shell.
enum { LINK_SLOT = STDERR_FILENO + 1, EXIT_SLOT, SLOTS };

struct command {
    struct link *link;
    pid_t pid;
    int pipes[STDERR_FILENO + 1]; // -1 once closed
    int exits;                    // readable after SIGCHLD
    int exit_code;                // -1 while the shell runs
    size_t input_bytes;
    char input[MAX_DATA_BYTES];
};

// preload/host_alias.c says why.
static void preload_host_alias(const char *text) {
    const char *others = getenv("LD_PRELOAD");
    if (getenv("COMMJOB_HOST_ALIAS") != NULL && strstr(text, "prted") != NULL) {
        char *libraries = format("%s%s%s/lib/libcommjob-host-alias.so", others == NULL ? "" : others,
                                 others == NULL ? "" : ":", getenv("COMMJOB_DIR"));
        setenv("LD_PRELOAD", libraries, 1);
        free(libraries);
    }
}

static _Noreturn void become_shell(const char *text, int pipes[][2], pid_t parent) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(EXIT_FAILURE);
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        dup2(pipes[fd][fd == STDIN_FILENO ? READ_END : WRITE_END], fd);
    }
    preload_host_alias(text);
    unblock_signals();
    execl("/bin/sh", "sh", "-c", text, (char *)NULL);
    dprintf(STDERR_FILENO, "commjob-rsh: a remote command needs /bin/sh in the image: %s\n", strerror(errno));
    _exit(NOT_FOUND_EXIT);
}

static void start(struct command *command, const struct frame *frame) {
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    command->exits = signalfd(-1, &child_signal, SFD_CLOEXEC | SFD_NONBLOCK);
    if (command->exits < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR) {
        fail("cannot catch SIGCHLD");
    }
    int pipes[STDERR_FILENO + 1][2];
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (pipe2(pipes[fd], O_CLOEXEC) != 0) {
            fail("cannot make a pipe");
        }
    }
    pid_t parent = getpid();
    command->pid = fork();
    if (command->pid < 0) {
        fail("cannot start a process");
    }
    if (command->pid == 0) {
        become_shell(format("%.*s", (int)frame->length, frame->bytes), pipes, parent);
    }
    setpgid(command->pid, command->pid); // a signal may be due before the child has run
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        close(pipes[fd][fd == STDIN_FILENO ? READ_END : WRITE_END]);
        command->pipes[fd] = pipes[fd][fd == STDIN_FILENO ? WRITE_END : READ_END];
        fcntl(command->pipes[fd], F_SETFL, O_NONBLOCK);
    }
}

static void close_pipe(struct command *command, int fd) {
    close(command->pipes[fd]);
    command->pipes[fd] = -1;
}

static void handle_frames(struct command *command) {
    struct frame frame;
    for (; link_peek(command->link, &frame); link_drop(command->link, &frame)) {
        if (frame.type == FRAME_SIGNAL && frame.length == 1) {
            kill(-command->pid, (uint8_t)frame.bytes[0]);
        } else if (frame.type == FRAME_INPUT && frame.length == 0) {
            close_pipe(command, STDIN_FILENO);
        } else if (frame.type == FRAME_INPUT && frame.length <= sizeof command->input) {
            memcpy(command->input, frame.bytes, frame.length);
            command->input_bytes = frame.length;
        }
    }
}

// After an error no more input is asked for, so the agent leaves the rest unread.
static void write_input(struct command *command) {
    ssize_t written = write(command->pipes[STDIN_FILENO], command->input, command->input_bytes);
    if (written < 0) {
        if (errno != EAGAIN) {
            close_pipe(command, STDIN_FILENO);
        }
        return;
    }
    command->input_bytes -= (size_t)written;
    memmove(command->input, command->input + written, command->input_bytes);
    if (command->input_bytes == 0) {
        link_queue(command->link, FRAME_TAKEN, "", 0);
    }
}

static void read_output(struct command *command, int fd) {
    char bytes[MAX_DATA_BYTES];
    ssize_t length = read(command->pipes[fd], bytes, sizeof bytes);
    if (length > 0) {
        link_queue(command->link, fd == STDOUT_FILENO ? FRAME_OUTPUT : FRAME_ERROR, bytes, (size_t)length);
    } else if (length == 0 || errno != EAGAIN) {
        close_pipe(command, fd);
    }
}

// The shell is not reaped, so that no other process can take its group's id.
static void note_exit(struct command *command) {
    struct signalfd_siginfo ignored;
    siginfo_t info = {0};
    if (read(command->exits, &ignored, sizeof ignored) > 0 &&
        waitid(P_PID, (id_t)command->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
        command->exit_code = info.si_status + (info.si_code == CLD_EXITED ? 0 : SIGNAL_EXIT_BASE);
    }
}

static void wait_and_handle(struct command *command, int timeout_ms) {
    struct link *link = command->link;
    bool may_send = link->unsent_bytes == 0;
    struct pollfd slots[SLOTS] = {
        [STDIN_FILENO] = {.fd = command->input_bytes > 0 ? command->pipes[STDIN_FILENO] : -1, .events = POLLOUT},
        [STDOUT_FILENO] = {.fd = may_send ? command->pipes[STDOUT_FILENO] : -1, .events = POLLIN},
        [STDERR_FILENO] = {.fd = may_send ? command->pipes[STDERR_FILENO] : -1, .events = POLLIN},
        [LINK_SLOT] = {.fd = link->socket, .events = link_events(link, true)},
        [EXIT_SLOT] = {.fd = command->exits, .events = POLLIN},
    };
    if (poll(slots, SLOTS, timeout_ms) <= 0) {
        return;
    }
    if (slots[STDIN_FILENO].revents != 0) {
        write_input(command);
    }
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (slots[fd].revents != 0) {
            read_output(command, fd);
        }
    }
    if (slots[EXIT_SLOT].revents != 0) {
        note_exit(command);
    }
    link_transfer(link, slots[LINK_SLOT].revents);
    handle_frames(command);
}

static bool has_ended(const struct command *command) {
    return command->exit_code >= 0 && command->pipes[STDOUT_FILENO] < 0 && command->pipes[STDERR_FILENO] < 0;
}

// Its output is still read, and dropped, so that it can print while it cleans up.
static void terminate(struct command *command, int grace_ms) {
    kill(-command->pid, SIGTERM);
    kill(-command->pid, SIGCONT);
    int64_t kill_at_ms = now_ms() + grace_ms;
    while (!has_ended(command) && now_ms() < kill_at_ms) {
        wait_and_handle(command, time_until(kill_at_ms));
    }
    kill(-command->pid, SIGKILL);
}

static bool await_command(struct link *link, struct frame *frame) {
    while (!link_peek(link, frame) && link->socket >= 0) {
        struct pollfd slot = {.fd = link->socket, .events = POLLIN};
        poll(&slot, 1, -1);
        link_transfer(link, slot.revents);
    }
    return link_peek(link, frame) && frame->type == FRAME_COMMAND;
}

void command_serve(struct link *link, int grace_ms) {
    struct command command = {.link = link, .exit_code = -1};
    struct frame frame;
    if (!await_command(link, &frame)) {
        return;
    }
    start(&command, &frame);
    link_drop(link, &frame);
    handle_frames(&command);
    while (!has_ended(&command) && link->socket >= 0) {
        wait_and_handle(&command, -1);
    }
    if (!has_ended(&command)) {
        terminate(&command, grace_ms);
    }
    link_queue(link, FRAME_EXIT, &(uint8_t){(uint8_t)command.exit_code}, 1);
    while (link->unsent_bytes > 0) {
        wait_and_handle(&command, -1);
    }
}
