#include "base/handle.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/process.h"

// An id has the entry's use count in its high 32 bits, and its index in the low ones. Entry 0 is never used.
struct entry {
    struct object *object;
    uint32_t uses;
    uint32_t next_free;
    unsigned generation;
};

static struct entry *entries;
static uint32_t capacity;
static uint32_t used = 1;
static uint32_t first_free;

void object_init(struct object *object, const struct object_kind *kind, struct object *owner) {
    object->kind = kind;
    object->owner = owner;
    atomic_init(&object->references, 1);
    if (owner != NULL) {
        object_retain(owner);
    }
}

void object_retain(struct object *object) {
    atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
}

void object_release(struct object *object) {
    while (object != NULL && atomic_fetch_sub(&object->references, 1) == 1) {
        struct object *owner = object->owner;
        object->kind->destroy(object);
        object = owner;
    }
}

static int closed_error(const struct object_kind *kind) {
    return FAIL(COMMJOB_CLOSED, "The %s has been closed.", kind->name);
}

static uint32_t take_entry(void) {
    if (first_free != 0) {
        uint32_t index = first_free;
        first_free = entries[index].next_free;
        return index;
    }
    if (used >= capacity) {
        uint32_t larger = capacity == 0 ? 64 : 2 * capacity;
        struct entry *grown = realloc(entries, larger * sizeof *grown);
        if (grown == NULL) {
            return 0;
        }
        entries = grown;
        capacity = larger;
    }
    entries[used].uses = 0;
    return used++;
}

int handle_open(struct object *object) {
    process_lock();
    bool orphan = object->owner != NULL && object->owner->closed;
    uint32_t index = orphan ? 0 : take_entry();
    if (index != 0) {
        entries[index].object = object;
        entries[index].generation = process_generation();
        object->id = (uint64_t)++entries[index].uses << 32 | index;
        object_retain(object);
    }
    process_unlock();
    if (orphan) {
        return closed_error(object->owner->kind);
    }
    return index == 0 ? NO_MEMORY() : COMMJOB_OK;
}

void *handle_acquire(uint64_t id, const struct object_kind *kind) {
    uint32_t index = (uint32_t)id;
    process_lock();
    struct object *object = index > 0 && index < used ? entries[index].object : NULL;
    bool found = object != NULL && object->id == id && object->kind == kind;
    bool inherited = found && entries[index].generation != process_generation();
    if (found && !inherited) {
        object_retain(object);
    }
    process_unlock();
    if (inherited) {
        error_set("The %s belongs to the process that forked this one, and cannot be used after fork().", kind->name);
    } else if (!found) {
        (void)closed_error(kind);
    }
    return found && !inherited ? object : NULL;
}

// Under the process lock. The caller takes over the handle's reference.
static void remove_entry(struct object *object) {
    uint32_t index = (uint32_t)object->id;
    object->closed = true;
    entries[index].object = NULL;
    entries[index].next_free = first_free;
    first_free = index;
}

static struct object *remove_next_owned(const struct object *owner, uint32_t *index) {
    struct object *owned = NULL;
    process_lock();
    for (; owned == NULL && *index < used; (*index)++) {
        if (entries[*index].object != NULL && entries[*index].object->owner == owner) {
            owned = entries[*index].object;
            remove_entry(owned);
        }
    }
    process_unlock();
    return owned;
}

int handle_close(struct object *object) {
    process_lock();
    bool first = !object->closed;
    if (first) {
        remove_entry(object);
    }
    process_unlock();
    if (!first) {
        return closed_error(object->kind);
    }
    uint32_t index = 1;
    struct object *owned = NULL;
    while (object->owner == NULL && (owned = remove_next_owned(object, &index)) != NULL) {
        object_release(owned);
    }
    object_release(object);
    return COMMJOB_OK;
}
