#include "base/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation;
static int *fds;
static size_t fd_count;

void process_lock(void) {
    pthread_mutex_lock(&lock);
}

void process_unlock(void) {
    pthread_mutex_unlock(&lock);
}

unsigned process_generation(void) {
    return generation;
}

static void after_fork_in_child(void) {
    generation++;
    while (fd_count > 0) {
        close(fds[--fd_count]);
    }
    process_unlock();
}

// glibc exports only the first, and musl only the second.
#pragma weak __register_atfork
#pragma weak pthread_atfork
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library);

__attribute__((constructor)) static void register_fork_handlers(void) {
    if (__register_atfork != NULL) {
        __register_atfork(process_lock, process_unlock, after_fork_in_child, NULL);
    } else {
        pthread_atfork(process_lock, process_unlock, after_fork_in_child);
    }
}

int process_open(enum fd_kind kind) {
    int fd = -1;
    process_lock();
    int *grown = realloc(fds, (fd_count + 1) * sizeof *grown);
    if (grown != NULL) {
        fds = grown;
        fd = kind == UNIX_SOCKET ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)
                                 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (fd >= 0) {
            fds[fd_count++] = fd;
        }
    }
    process_unlock();
    return fd;
}

void process_close(int fd) {
    process_lock();
    for (size_t i = 0; i < fd_count; i++) {
        if (fds[i] == fd) {
            fds[i] = fds[--fd_count];
            close(fd);
            break;
        }
    }
    process_unlock();
}
