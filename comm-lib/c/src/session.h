// One session's channel. Its locks are taken in this order: world, serve, submit, wait.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "attachment.h"
#include "bounce.h"
#include "call.h"
#include "channel.h"
#include "handles.h"
#include "roster.h"

// Tells a frozen sidecar by its heartbeat.
struct pulse {
    uint64_t beat;
    int64_t looked_ns;
    int64_t still_ns;
};

struct session {
    struct object object;
    struct attachment attachment;
    struct roster roster;

    pthread_mutex_t world_lock;
    commjob_comm world;

    // submitter.c
    pthread_mutex_t submit_lock;
    uint64_t written;
    uint64_t known_taken;
    struct bounce bounce;
    int numbers_made;
    int free_count;
    uint16_t free_numbers[LIMITS_MAX_REQUESTS];
    struct call *_Atomic calls[LIMITS_MAX_REQUESTS];

    // receiver.c
    pthread_mutex_t serve_lock;
    _Atomic uint64_t taken;
    size_t text_bytes;
    char text[LIMITS_MAX_TEXT_BYTES];

    // waiters.c
    pthread_mutex_t wait_lock;
    pthread_cond_t changed;
    int nudge; // Wakes the thread that watches the socket.
    bool socket_is_watched;
    atomic_int sleepers;
    _Atomic int64_t polling_spent_ns;
    _Atomic bool polling_is_spent;
    _Atomic int64_t polling_refilled_ns;

    // pulse.c, under wait_lock. The text is written once, before the code.
    struct pulse pulse;
    atomic_int failure;
    char failure_text[LIMITS_MAX_TEXT_BYTES + 1];

    // progress.c, under wait_lock
    pthread_cond_t progress_wanted;
    pthread_t progress_thread;
    bool has_progress_thread;
    atomic_int background_requests;
    atomic_int waiting_threads;

    // watching.c, under wait_lock
    pthread_cond_t watched_ended;
    bool watching_is_over;
    struct request *first_watched;
    struct request *last_watched;
};

// Returns NULL for COMMJOB_CLOSED. session_release() follows.
struct session *session_acquire(commjob_session handle);
void session_release(struct session *session);
