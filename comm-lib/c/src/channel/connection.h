// A session's socket and mapped files, and the handshake with the sidecar that opens them.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct connection {
    int socket;
    char *file;
    char *staging;
    char *arena_path;
    char *roster_path;
};

// Call connection_close() afterwards, even after an error.
int connection_open(struct connection *connection, const char *directory, int attempt, int rank);
void connection_close(struct connection *connection);

// A field of the session file's header.
int connection_header(const struct connection *connection, size_t at);

// The offset is a multiple of the page size.
int map_shared(const char *path, int64_t offset, size_t bytes, char **mapping);
