#include "comms.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"
#include "log.h"
#include "record.h"
#include "world.h"

// More than MPI_MAX_OBJECT_NAME in any ABI.
enum { MAX_MPI_NAME_BYTES = 256 };

// Leaves room for one more sequence number.
enum { MAX_PARENT_NAME_LENGTH = RANK_RECORD_GROUP_NAME_BYTES - 24 };

static int keyval;
static _Atomic(struct comm *) world;

// Guards the list.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct comm *live;

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static int on_freed(word handle, int key, void *value, void *state) {
    (void)handle, (void)key, (void)state;
    struct comm *comm = value;
    pthread_mutex_lock(&lock);
    for (struct comm **link = &live; *link != NULL; link = &(*link)->next) {
        if (*link == comm) {
            *link = comm->next;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    atomic_compare_exchange_strong(&world, &(struct comm *){comm}, NULL);
    offload_close(&comm->offload);
    record_remove_group(comm->slot);
    free(comm->world_ranks);
    free(comm);
    return ABI_SUCCESS;
}

static int never_copy(word handle, int key, void *state, void *value, void *copy, int *copied) {
    (void)handle, (void)key, (void)state, (void)value, (void)copy;
    *copied = 0;
    return ABI_SUCCESS;
}

void comms_open(void) {
    pmpi.Comm_create_keyval((void *)never_copy, on_freed, &keyval, NULL);
}

void comms_close(void) {
    world = NULL;
}

static int *translate_to_world(const struct comm *comm) {
    word everyone = world_group();
    word group = 0;
    int *ranks = malloc((size_t)comm->peer_count * sizeof *ranks);
    int *translated = malloc((size_t)comm->peer_count * sizeof *translated);
    bool done = everyone != 0 && ranks != NULL && translated != NULL &&
                (comm->is_inter ? pmpi.Comm_remote_group : pmpi.Comm_group)(comm->handle, &group) == ABI_SUCCESS;
    if (done) {
        for (int rank = 0; rank < comm->peer_count; rank++) {
            ranks[rank] = rank;
        }
        done = pmpi.Group_translate_ranks(group, comm->peer_count, ranks, everyone, translated) == ABI_SUCCESS;
        pmpi.Group_free(&group);
    }
    if (everyone != 0) {
        pmpi.Group_free(&everyone);
    }
    free(ranks);
    if (!done) {
        free(translated);
    }
    return done ? translated : NULL;
}

static bool is_taken(uint64_t id) {
    const struct comm *comm = live;
    while (comm != NULL && comm->id != id) {
        comm = comm->next;
    }
    return comm != NULL || id <= COMM_WORLD_ID;
}

// The members compute the same id without a message. That of a communicator with no known parent is only a good guess,
// so nothing but the record may rely on it.
static uint64_t identify(const struct comm *comm, const struct comm *parent) {
    if (comm->handle == abi.comm_world) {
        return COMM_WORLD_ID;
    }
    uint64_t id = parent == NULL ? 0 : mix(mix(0, parent->id), (uint64_t)parent->collectives);
    for (int rank = 0; rank < comm->size; rank++) {
        id = mix(id + 1, (uint64_t)comms_world_rank(comm, rank));
    }
    while (is_taken(id)) {
        id = mix(id + 1, 0);
    }
    return id;
}

static void choose_name(struct comm *comm, const struct comm *parent) {
    char given[MAX_MPI_NAME_BYTES] = "";
    if (parent != NULL) {
        const char *start = strlen(parent->name) > MAX_PARENT_NAME_LENGTH ? "..." : parent->name;
        (void)snprintf(given, sizeof given, "%s/%" PRId64, start, parent->collectives);
    } else {
        pmpi.Comm_get_name(comm->handle, given, &(int){0});
    }
    if (*given == '\0') {
        (void)snprintf(given, sizeof given, "communicator %04x", (unsigned)(uint16_t)comm->id);
    }
    comms_rename(comm, given);
}

static struct comm *add(word handle, const struct comm *parent) {
    struct comm *comm = calloc(1, sizeof *comm);
    if (comm == NULL) {
        // Going on would make this rank choose differently from the others.
        log_line("%s", "this process is out of memory");
        abort();
    }
    int inter = 0;
    *comm = (struct comm){.handle = handle, .slot = -1};
    pmpi.Comm_test_inter(handle, &inter);
    pmpi.Comm_rank(handle, &comm->rank);
    pmpi.Comm_size(handle, &comm->size);
    (inter ? pmpi.Comm_remote_size : pmpi.Comm_size)(handle, &comm->peer_count);
    comm->is_inter = inter;
    comm->world_ranks = translate_to_world(comm);
    pthread_mutex_lock(&lock);
    comm->id = inter ? 0 : identify(comm, parent);
    comm->next = live;
    live = comm;
    pthread_mutex_unlock(&lock);
    choose_name(comm, parent);
    comm->slot = inter ? -1 : record_add_group(comm->id, comm->size, comm->name);
    pmpi.Comm_set_attr(handle, keyval, comm);
    return comm;
}

static bool look_up(word handle, struct comm **comm) {
    int found = 0;
    *comm = NULL;
    return pmpi.Comm_get_attr(handle, keyval, (void *)comm, &found) != ABI_SUCCESS || found;
}

struct comm *comms_find(word handle) {
    static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
    struct comm *comm = handle == abi.comm_world ? world : NULL;
    if (comm != NULL || handle == 0 || handle == abi.comm_null) {
        return comm;
    }
    if (!look_up(handle, &comm)) {
        // Two threads may use a communicator for the first time at once.
        pthread_mutex_lock(&adding);
        comm = look_up(handle, &comm) ? comm : add(handle, NULL);
        pthread_mutex_unlock(&adding);
    }
    if (handle == abi.comm_world) {
        world = comm;
    }
    return comm;
}

void comms_add_child(const struct comm *parent, word handle) {
    struct comm *known = NULL;
    if (handle != abi.comm_null && !look_up(handle, &known)) {
        add(handle, parent);
    }
}

void comms_rename(struct comm *comm, const char *name) {
    size_t length = strnlen(name, sizeof comm->name - 1);
    memcpy(comm->name, name, length);
    comm->name[length] = '\0';
    record_name_group(comm->slot, comm->name);
}

int64_t comms_enter_collective(struct comm *comm) {
    record_enter_collective(comm->slot, ++comm->collectives);
    return comm->collectives;
}
