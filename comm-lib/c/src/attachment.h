// The handshake with a sidecar, and what it yields: the socket and the mapped files.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct attachment {
    int socket;
    char *file;
    char *staging;
    char *arena_path;
    char *roster_path;
};

// Whatever the result, attachment_close() follows.
int attachment_open(struct attachment *attachment, const char *directory, int attempt, int rank);
void attachment_close(struct attachment *attachment);

// A field of the session file's header.
int attachment_header(const struct attachment *attachment, size_t at);

// The offset is a multiple of the page size.
int map_shared(const char *path, int64_t offset, size_t bytes, char **mapping);
