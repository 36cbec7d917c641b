#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "channel.h"

// A key rather than _Thread_local, which would tie the library to glibc's loader.
static pthread_key_t message_key;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;

static void make_key(void) {
    pthread_key_create(&message_key, free);
}

void error_set(const char *pattern, ...) {
    pthread_once(&key_once, make_key);
    char *message = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    if (vasprintf(&message, pattern, arguments) < 0) {
        message = NULL;
    }
    va_end(arguments);
    free(pthread_getspecific(message_key));
    pthread_setspecific(message_key, message);
}

int error_from_sidecar(int sent) {
    return sent > ERRORS_NONE && sent <= ERRORS_LIMIT ? sent : COMMJOB_ABORTED;
}

const char *commjob_error_message(void) {
    pthread_once(&key_once, make_key);
    const char *message = pthread_getspecific(message_key);
    return message == NULL ? "" : message;
}
