#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "channel/environment.h"
#include "channel/fields.h"
#include "commjob.h"

// The start of a pending call that is being written.
#define RESERVED UINT64_MAX

// Each mpirun has its own name for the position in the pod. It may copy the first pod's LOCAL_RANK to all its ranks.
static const char *const LOCAL_RANK_VARIABLES[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "LOCAL_RANK"};

static char *file;
static int locked_fd = -1;
static bool records_calls;

static pthread_mutex_t groups_lock = PTHREAD_MUTEX_INITIALIZER;
static bool group_is_live[RANK_RECORD_GROUPS];
static int last_group = -1;

static int preferred_local_rank(void) {
    for (size_t i = 0; i < sizeof LOCAL_RANK_VARIABLES / sizeof *LOCAL_RANK_VARIABLES; i++) {
        const char *text = getenv(LOCAL_RANK_VARIABLES[i]);
        if (text != NULL) {
            return (int)strtol(text, NULL, 10);
        }
    }
    return 0;
}

static int open_record(const struct environment *environment, int local_rank) {
    char *path =
        environment_attempt_file(environment->directory, environment->attempt, CHANNEL_FILES_RECORD_PREFIX, local_rank);
    int fd = path == NULL ? -1 : open(path, O_RDWR | O_CLOEXEC);
    free(path);
    return fd;
}

static bool lock_byte(int fd, int at, int command) {
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = at, .l_len = 1};
    int result = fcntl(fd, command, &range);
    while (result != 0 && errno == EINTR) {
        result = fcntl(fd, command, &range);
    }
    return result == 0;
}

// Closes the descriptor unless it succeeds.
static bool lock_and_map(int fd, bool needs_free_placement) {
    int32_t free_placement = 0;
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size >= RANK_RECORD_BYTES &&
        pread(fd, &free_placement, sizeof free_placement, RANK_RECORD_FREE_PLACEMENT_AT) > 0 &&
        (free_placement != 0 || !needs_free_placement) && lock_byte(fd, RANK_RECORD_CLAIM_LOCK_AT, F_SETLK) &&
        lock_byte(fd, RANK_RECORD_ALIVE_LOCK_AT, F_SETLKW)) {
        void *mapped = mmap(NULL, RANK_RECORD_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (mapped != MAP_FAILED) {
            file = mapped;
            locked_fd = fd;
            return true;
        }
    }
    close(fd);
    return false;
}

static bool claim_any(const struct environment *environment) {
    int fd = open_record(environment, preferred_local_rank());
    if (fd >= 0 && lock_and_map(fd, false)) {
        return true;
    }
    for (int local_rank = 0; (fd = open_record(environment, local_rank)) >= 0; local_rank++) {
        if (lock_and_map(fd, true)) {
            return true;
        }
    }
    return false;
}

bool record_claim(bool with_calls) {
    struct environment environment;
    if (environment_read(&environment) != COMMJOB_OK || !claim_any(&environment)) {
        return false;
    }
    // The byte totals go on from those of the rank's earlier programs.
    atomic_store(word32(file, RANK_RECORD_CONTENT_AT), 0);
    put64(file, RANK_RECORD_FINISHED_COUNT_AT, 0);
    put64(file, RANK_RECORD_COLLECTIVE_NS_AT, 0);
    memset(file + RANK_RECORD_OPERATIONS_AT, 0, RANK_RECORD_BYTES - RANK_RECORD_OPERATIONS_AT);
    record_set_rank(record_job_rank());
    records_calls = with_calls;
    atomic_store(word32(file, RANK_RECORD_CONTENT_AT),
                 with_calls ? RANK_RECORD_CONTENT_CALLS : RANK_RECORD_CONTENT_TOTALS);
    return true;
}

void record_release(void) {
    if (file != NULL) {
        atomic_store(word32(file, RANK_RECORD_CONTENT_AT), 0);
        munmap(file, RANK_RECORD_BYTES);
        close(locked_fd);
        file = NULL;
        records_calls = false;
    }
}

int record_job_rank(void) {
    return file == NULL ? -1 : get32(file, RANK_RECORD_JOB_RANK_AT);
}

int record_job_size(void) {
    return file == NULL ? -1 : get32(file, RANK_RECORD_JOB_SIZE_AT);
}

bool record_accepts_world(int size) {
    return size == record_job_size() || (size < record_job_size() && get32(file, RANK_RECORD_FREE_PLACEMENT_AT) != 0);
}

void record_set_rank(int rank) {
    if (file != NULL) {
        put32(file, RANK_RECORD_RANK_AT, rank);
    }
}

static void put_text(char *field, size_t bytes, const char *text) {
    (void)snprintf(field, bytes, "%s", text);
}

void record_name_operation(int number, const char *name) {
    if (records_calls) {
        put_text(file + RANK_RECORD_OPERATIONS_AT + (size_t)number * RANK_RECORD_OPERATION_BYTES,
                 RANK_RECORD_OPERATION_BYTES, name);
    }
}

static char *group_in(int slot) {
    return file + RANK_RECORD_GROUPS_AT + (size_t)slot * RANK_RECORD_GROUP_BYTES;
}

// A freed group's id may come again. Otherwise the slots are taken in turn, so that a freed group stays for a while.
static int choose_group_slot(uint64_t id) {
    for (int slot = 0; slot < RANK_RECORD_GROUPS; slot++) {
        if (!group_is_live[slot] && (uint64_t)get64(group_in(slot), RANK_RECORD_GROUP_ID_AT) == id) {
            return slot;
        }
    }
    for (int tried = 0; tried < RANK_RECORD_GROUPS; tried++) {
        last_group = (last_group + 1) % RANK_RECORD_GROUPS;
        if (!group_is_live[last_group]) {
            return last_group;
        }
    }
    return -1;
}

int record_add_group(uint64_t id, int size, const char *name) {
    if (!records_calls) {
        return -1;
    }
    pthread_mutex_lock(&groups_lock);
    int slot = choose_group_slot(id);
    if (slot >= 0) {
        char *group = group_in(slot);
        group_is_live[slot] = true;
        atomic_store(word64(group, RANK_RECORD_GROUP_ID_AT), 0);
        put32(group, RANK_RECORD_GROUP_SIZE_AT, size);
        record_enter_collective(slot, 0);
        record_name_group(slot, name);
        atomic_store(word64(group, RANK_RECORD_GROUP_ID_AT), id);
    }
    pthread_mutex_unlock(&groups_lock);
    return slot;
}

void record_name_group(int slot, const char *name) {
    if (records_calls && slot >= 0) {
        put_text(group_in(slot) + RANK_RECORD_GROUP_NAME_AT, RANK_RECORD_GROUP_NAME_BYTES, name);
    }
}

void record_enter_collective(int slot, int64_t sequence) {
    if (records_calls && slot >= 0) {
        put64(group_in(slot), RANK_RECORD_GROUP_ENTERED_AT, sequence);
    }
}

void record_remove_group(int slot) {
    if (slot >= 0) {
        pthread_mutex_lock(&groups_lock);
        group_is_live[slot] = false;
        pthread_mutex_unlock(&groups_lock);
    }
}

static char *reserve_pending_slot(void) {
    for (size_t i = 0; i < RANK_RECORD_PENDING; i++) {
        char *slot = file + RANK_RECORD_PENDING_AT + i * RANK_RECORD_PENDING_BYTES;
        if (atomic_compare_exchange_strong(word64(slot, RANK_RECORD_CALL_START_NS_AT), &(uint64_t){0}, RESERVED)) {
            return slot;
        }
    }
    return NULL;
}

char *record_begin(int operation, const struct awaited *awaited, const struct peers *peers) {
    char *slot = records_calls ? reserve_pending_slot() : NULL;
    if (slot == NULL) {
        return NULL;
    }
    put64(slot, RANK_RECORD_CALL_GROUP_AT, (int64_t)awaited->group);
    put64(slot, RANK_RECORD_CALL_SEQUENCE_OR_TAG_AT, awaited->sequence_or_tag);
    put64(slot, RANK_RECORD_CALL_BYTES_AT, awaited->bytes);
    put16(slot, RANK_RECORD_CALL_OPERATION_AT, operation);
    put16(slot, RANK_RECORD_CALL_ORIGIN_AT, awaited->origin);
    put16(slot, RANK_RECORD_CALL_KIND_AT, awaited->kind);
    if (peers == NULL) {
        put16(slot, RANK_RECORD_CALL_PEER_COUNT_AT, awaited->peer >= 0);
        put32(slot, RANK_RECORD_CALL_PEERS_AT, awaited->peer);
    } else {
        put16(slot, RANK_RECORD_CALL_PEER_COUNT_AT, peers->count);
        memcpy(slot + RANK_RECORD_CALL_PEERS_AT, peers->ranks, (size_t)peers->count * sizeof *peers->ranks);
    }
    atomic_store_explicit(word64(slot, RANK_RECORD_CALL_START_NS_AT), (uint64_t)now_ns(), memory_order_release);
    return slot;
}

static uint64_t add(size_t at, int64_t amount) {
    return atomic_fetch_add_explicit(word64(file, at), (uint64_t)amount, memory_order_relaxed);
}

void record_end(char *slot, bool failed) {
    if (slot == NULL) {
        return;
    }
    int64_t end_ns = now_ns();
    if (get16(slot, RANK_RECORD_CALL_KIND_AT) == RANK_RECORD_KIND_COLLECTIVE) {
        add(RANK_RECORD_COLLECTIVE_NS_AT, end_ns - get64(slot, RANK_RECORD_CALL_START_NS_AT));
    }
    uint64_t number = add(RANK_RECORD_FINISHED_COUNT_AT, 1);
    char *finished = file + RANK_RECORD_FINISHED_AT + number % RANK_RECORD_FINISHED * RANK_RECORD_FINISHED_BYTES;
    memcpy(finished, slot, RANK_RECORD_FINISHED_BYTES);
    put64(finished, RANK_RECORD_CALL_END_NS_AT, end_ns);
    put16(finished, RANK_RECORD_CALL_FAILED_AT, failed);
    atomic_store_explicit(word64(slot, RANK_RECORD_CALL_START_NS_AT), 0, memory_order_release);
}

void record_count_bytes(int64_t bytes, bool through_sidecar) {
    if (file != NULL && bytes > 0) {
        add(through_sidecar ? RANK_RECORD_SIDECAR_BYTES_AT : RANK_RECORD_LIBRARY_BYTES_AT, bytes);
    }
}
