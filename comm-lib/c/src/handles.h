// Objects with counted references, and the numbers by which the app names them. A stale number finds nothing.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct object;

struct object_kind {
    const char *name;
    void (*destroy)(struct object *object);
};

// The first field of each thing that has a handle.
struct object {
    const struct object_kind *kind;
    struct object *owner; // Its session, or NULL.
    atomic_int references;
    bool withdrawn;
    uint64_t id;
};

// The caller gets the first reference.
void object_init(struct object *object, const struct object_kind *kind, struct object *owner);
void object_retain(struct object *object);
void object_release(struct object *object);

// Gives the object its id, which holds a reference until it is withdrawn.
int handle_publish(struct object *object);

// Returns a new reference, or notes why not and returns NULL: the error is then COMMJOB_CLOSED.
void *handle_acquire(uint64_t id, const struct object_kind *kind);

// Ends the id and those of all that the object owns. Of several callers, one gets COMMJOB_OK.
int handle_withdraw(struct object *object);
