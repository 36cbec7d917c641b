#include "lifecycle.h"

#include <pthread.h>

#include "abi.h"
#include "comms.h"
#include "datatypes.h"
#include "forward.h"
#include "log.h"
#include "record.h"
#include "settings.h"
#include "world.h"

atomic_bool lifecycle_active;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void prepare(void) {
    settings_read();
    if (!abi_detect()) {
        if (settings.collectives) {
            log_line("%s", "the image's MPI runs all collectives, because it has none of the ABIs that CommJob knows");
        }
        return;
    }
    datatypes_init();
    if ((settings.record_calls || settings.collectives) && record_claim(settings.record_calls)) {
        for (int number = 0; number < FUNCTION_COUNT; number++) {
            record_name_operation(number, FUNCTIONS[number].name);
        }
    }
}

// MPI_Init waits for all ranks, and the world's size is not known before it returns. It is normally the job's.
static int forward_initialization(const struct invocation *call) {
    struct awaited awaited = {.origin = function_number(call), .peer = -1};
    int group = -1;
    if (call->function->action == ACTION_INIT && !lifecycle_active) {
        awaited.group = COMM_WORLD_ID;
        group = record_add_group(COMM_WORLD_ID, record_job_size(), "MPI_COMM_WORLD");
    }
    char *slot = record_begin(function_number(call), &awaited, NULL);
    int result = forward(call);
    record_end(slot, result != ABI_SUCCESS);
    record_remove_group(group);
    return result;
}

// An mpirun inside one pod makes a world of its own, whose ranks the job's status could not tell from others.
static void join_job(void) {
    word group = world_group();
    int rank = 0;
    int size = 0;
    if (group != 0) {
        pmpi.Group_rank(group, &rank);
        pmpi.Group_size(group, &size);
        pmpi.Group_free(&group);
    }
    if (size > 0 && record_accepts_world(size)) {
        record_set_rank(rank);
    } else {
        record_release();
    }
}

int lifecycle_initialize(const struct invocation *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    if (!abi.known) {
        return forward(call);
    }
    int result = forward_initialization(call);
    if (result != ABI_SUCCESS) {
        return result;
    }
    bool is_session = call->function->action == ACTION_SESSION_INIT;
    pthread_mutex_lock(&lock);
    if (world_add_session(is_session ? handle_in(pointer_at(call, call->function->result), 0) : WORLD_MODEL) == 1) {
        join_job();
        // A process without a record must still tell the others that it cannot use the sidecar.
        if (settings.collectives || record_job_rank() >= 0) {
            comms_open();
            lifecycle_active = true;
        }
    }
    pthread_mutex_unlock(&lock);
    return result;
}

int lifecycle_finalize(const struct invocation *call) {
    bool is_session = call->function->action == ACTION_SESSION_FINALIZE;
    if (!abi.known || (is_session && pointer_at(call, 1) == NULL)) {
        return forward(call);
    }
    // The rank makes no further call, so it is the cause of any wait for it, and its own wait is no stall.
    struct awaited awaited = {.origin = function_number(call), .peer = -1};
    record_end(record_begin(function_number(call), &awaited, NULL), false);
    pthread_mutex_lock(&lock);
    if (world_remove_session(is_session ? handle_in(pointer_at(call, 1), 0) : WORLD_MODEL) == 0) {
        lifecycle_active = false;
        comms_close();
        offload_shut_down();
    }
    pthread_mutex_unlock(&lock);
    return forward(call);
}
