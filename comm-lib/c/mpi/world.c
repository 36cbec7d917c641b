#include "world.h"

#include <pthread.h>
#include <stdlib.h>

#include "abi.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static word *sessions;
static int session_count;

int world_add_session(word session) {
    pthread_mutex_lock(&lock);
    word *grown = realloc(sessions, (size_t)(session_count + 1) * sizeof *grown);
    if (grown != NULL) {
        sessions = grown;
        sessions[session_count++] = session;
    }
    int count = session_count;
    pthread_mutex_unlock(&lock);
    return count;
}

int world_remove_session(word session) {
    pthread_mutex_lock(&lock);
    for (int i = 0; i < session_count; i++) {
        if (sessions[i] == session) {
            sessions[i] = sessions[--session_count];
            break;
        }
    }
    int count = session_count;
    pthread_mutex_unlock(&lock);
    return count;
}

// The group is not kept, since it must not outlive its session.
word world_group(void) {
    word group = 0;
    pthread_mutex_lock(&lock);
    if (session_count > 0 && sessions[0] == WORLD_MODEL) {
        pmpi.Comm_group(abi.comm_world, &group);
    } else if (session_count > 0) {
        pmpi.Group_from_session_pset(sessions[0], "mpi://WORLD", &group);
    }
    pthread_mutex_unlock(&lock);
    return group;
}
