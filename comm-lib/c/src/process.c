#include "process.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation;
static int *descriptors;
static size_t descriptor_count;

void process_lock(void) {
    pthread_mutex_lock(&lock);
}

void process_unlock(void) {
    pthread_mutex_unlock(&lock);
}

unsigned process_generation(void) {
    return generation;
}

static void start_child(void) {
    generation++;
    while (descriptor_count > 0) {
        close(descriptors[--descriptor_count]);
    }
    process_unlock();
}

// glibc exports only the first, and musl only the second.
#pragma weak __register_atfork
#pragma weak pthread_atfork
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library);

__attribute__((constructor)) static void watch_forks(void) {
    if (__register_atfork != NULL) {
        __register_atfork(process_lock, process_unlock, start_child, NULL);
    } else {
        pthread_atfork(process_lock, process_unlock, start_child);
    }
}

static int open_unforked(int (*open_one)(void)) {
    int descriptor = -1;
    process_lock();
    int *grown = realloc(descriptors, (descriptor_count + 1) * sizeof *grown);
    if (grown != NULL) {
        descriptors = grown;
        descriptor = open_one();
        if (descriptor >= 0) {
            descriptors[descriptor_count++] = descriptor;
        }
    }
    process_unlock();
    return descriptor;
}

static int open_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int open_event(void) {
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

int process_open_socket(void) {
    return open_unforked(open_socket);
}

int process_open_event(void) {
    return open_unforked(open_event);
}

void process_close(int descriptor) {
    process_lock();
    for (size_t i = 0; i < descriptor_count; i++) {
        if (descriptors[i] == descriptor) {
            descriptors[i] = descriptors[--descriptor_count];
            close(descriptor);
            break;
        }
    }
    process_unlock();
}
