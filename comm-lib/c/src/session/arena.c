#include "session/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/process.h"
#include "session/request.h"

// Each has its own mapping, so that a use after free faults instead of corrupting a later lease.
struct allocation {
    char *memory;
    size_t bytes;
    size_t page_offset;
    int64_t lease;
    struct session *session;
    unsigned generation;
};

// Sorted by address, and guarded by the process lock.
static struct allocation *allocations;
static atomic_size_t count;
static size_t capacity;

// The number of allocations that start at or below an address.
static size_t position_after(const void *memory) {
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)allocations[middle].memory <= (uintptr_t)memory) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_of_same_arena(const struct allocation *allocation, const struct session *session) {
    return allocation->session == session ||
           (allocation->generation == process_generation() &&
            strcmp(allocation->session->connection.arena_path, session->connection.arena_path) == 0);
}

int arena_resolve(const struct session *session, const void *memory, int64_t bytes, struct operand *operand) {
    *operand = (struct operand){.memory = (char *)memory, .bytes = bytes, .lease = SUBMISSION_STREAM};
    if (bytes > 0 && memory == NULL) {
        return NULL_ARGUMENT("a buffer that is not empty");
    }
    if (bytes == 0 || count == 0) {
        return COMMJOB_OK;
    }
    process_lock();
    size_t after = position_after(memory);
    if (after > 0) {
        const struct allocation *allocation = &allocations[after - 1];
        size_t offset = (uintptr_t)memory - (uintptr_t)allocation->memory;
        if (offset < allocation->bytes && is_of_same_arena(allocation, session)) {
            operand->lease = allocation->lease;
            operand->offset = (int64_t)offset;
            operand->overruns = (size_t)bytes > allocation->bytes - offset;
        }
    }
    process_unlock();
    return COMMJOB_OK;
}

static size_t mapped_bytes(const struct allocation *allocation) {
    return allocation->page_offset + (allocation->bytes == 0 ? 1 : allocation->bytes);
}

static void unmap(const struct allocation *allocation) {
    munmap(allocation->memory - allocation->page_offset, mapped_bytes(allocation));
}

static int insert(const struct allocation *allocation) {
    if (allocation->session->object.closed) {
        return FAIL(COMMJOB_CLOSED, "The session has been closed.");
    }
    if (count == capacity) {
        struct allocation *grown = realloc(allocations, (2 * capacity + 16) * sizeof *grown);
        if (grown == NULL) {
            return NO_MEMORY();
        }
        allocations = grown;
        capacity = 2 * capacity + 16;
    }
    size_t at = position_after(allocation->memory);
    memmove(&allocations[at + 1], &allocations[at], (count - at) * sizeof *allocations);
    allocations[at] = *allocation;
    count++;
    return COMMJOB_OK;
}

static int map_lease(struct allocation *allocation, int64_t offset) {
    char *mapping = NULL;
    allocation->page_offset = (size_t)(offset % sysconf(_SC_PAGESIZE));
    TRY(map_shared(allocation->session->connection.arena_path, offset - (int64_t)allocation->page_offset,
                   mapped_bytes(allocation), &mapping));
    allocation->memory = mapping + allocation->page_offset;
    memset(allocation->memory, 0, allocation->bytes);
    process_lock();
    int result = insert(allocation);
    process_unlock();
    if (result != COMMJOB_OK) {
        unmap(allocation);
    }
    return result;
}

static int allocate(struct session *session, size_t bytes, void **memory) {
    struct call call = {.type = SUBMISSION_ALLOCATE, .value = (int64_t)bytes};
    TRY(request_run_blocking(session, &call));
    struct allocation allocation = {
        .bytes = bytes, .lease = call.value, .session = session, .generation = process_generation()};
    int result = map_lease(&allocation, call.offset);
    if (result == COMMJOB_OK) {
        *memory = allocation.memory;
    } else {
        request_cleanup(session, SUBMISSION_FREE, 0, allocation.lease);
    }
    return result;
}

int commjob_alloc(commjob_session session, size_t bytes, void **memory) {
    if (memory == NULL) {
        return NULL_ARGUMENT("the memory's address");
    }
    if (bytes > INT64_MAX) {
        return INVALID("A buffer cannot have %zu bytes.", bytes);
    }
    AUTO_RELEASE struct session *found = session_acquire(session);
    return found == NULL ? COMMJOB_CLOSED : allocate(found, bytes, memory);
}

// On success the caller also gets a reference to the allocation's session.
static int remove_at(const void *memory, struct allocation *removed) {
    size_t after = position_after(memory);
    if (after == 0 || allocations[after - 1].memory != memory) {
        return FAIL(COMMJOB_CLOSED, "The memory at %p has been freed, or is not from commjob_alloc().", memory);
    }
    *removed = allocations[after - 1];
    if (removed->generation != process_generation()) {
        return FAIL(COMMJOB_CLOSED, "The memory at %p belongs to the process that forked this one.", memory);
    }
    memmove(&allocations[after - 1], &allocations[after], (count - after) * sizeof *allocations);
    count--;
    object_retain(&removed->session->object);
    return COMMJOB_OK;
}

int commjob_free(void *memory) {
    if (memory == NULL) {
        return COMMJOB_OK;
    }
    struct allocation allocation;
    process_lock();
    int result = remove_at(memory, &allocation);
    process_unlock();
    TRY(result);
    unmap(&allocation);
    request_cleanup(allocation.session, SUBMISSION_FREE, 0, allocation.lease);
    object_release(&allocation.session->object);
    return COMMJOB_OK;
}

void arena_unmap_all(struct session *session) {
    process_lock();
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (allocations[i].session == session) {
            unmap(&allocations[i]);
        } else {
            allocations[kept++] = allocations[i];
        }
    }
    count = kept;
    process_unlock();
}
