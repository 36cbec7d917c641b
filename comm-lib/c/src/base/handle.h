// Reference-counted objects, and the handles by which the app names them. A stale handle finds no object.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct object;

struct object_kind {
    const char *name;
    void (*destroy)(struct object *object);
};

// The first field of every struct that has a handle.
struct object {
    const struct object_kind *kind;
    struct object *owner; // Its session, or NULL.
    atomic_int references;
    bool closed;
    uint64_t id;
};

// The caller gets the first reference.
void object_init(struct object *object, const struct object_kind *kind, struct object *owner);
void object_retain(struct object *object);
void object_release(struct object *object);

// Marks a local pointer to such a struct, or NULL, whose reference is released when it goes out of scope.
#define AUTO_RELEASE __attribute__((cleanup(object_release_variable)))

static inline void object_release_variable(const void *variable) {
    struct object *object = NULL;
    memcpy((void *)&object, variable, sizeof(struct object *));
    object_release(object);
}

// Gives the object its id. The handle holds a reference until it is closed.
int handle_open(struct object *object);

// Returns a new reference, or sets the error message and returns NULL for COMMJOB_CLOSED.
void *handle_acquire(uint64_t id, const struct object_kind *kind);

// Closes the handle, and those of the objects that it owns. Only the first caller gets COMMJOB_OK.
int handle_close(struct object *object);
