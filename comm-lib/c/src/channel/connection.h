// A session's socket and mapped files, and the handshake with the sidecar that opens them.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct connection {
    int socket;
    int doorbell;
    char *file;

    char *directory;
    int attempt;
    char *arena_path;
    char *roster_path;
};

// Call connection_close() afterwards, even after an error.
int connection_open(struct connection *connection, const char *directory, int attempt, int rank);
void connection_close(struct connection *connection);

// A field of the session file's header.
int connection_header(const struct connection *connection, size_t at);

// Maps the start of one of the attempt's numbered files.
int connection_map(const struct connection *connection, const char *prefix, int number, size_t bytes, char **mapping);

// The offset is a multiple of the page size.
int map_shared(const char *path, int64_t offset, size_t bytes, char **mapping);
