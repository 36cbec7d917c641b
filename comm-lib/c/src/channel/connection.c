#include "channel/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/process.h"
#include "channel.h"
#include "channel/environment.h"
#include "channel/fields.h"

#define WELCOME_TIMEOUT_MS 30000

static int no_answer(const char *directory, const char *why) {
    return FAIL(COMMJOB_NO_SIDECAR,
                "No CommJob sidecar answers at %s/" CHANNEL_FILES_SOCKET
                " (%s): start this program in a CommJob or with `commjob run`.",
                directory, why);
}

// These three return NULL, or what went wrong.
static const char *connect_to(int socket, const char *directory) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/" CHANNEL_FILES_SOCKET, directory);
    if (length < 0 || (size_t)length >= sizeof address.sun_path) {
        return "the path is too long for a socket";
    }
    return connect(socket, (struct sockaddr *)&address, sizeof address) != 0 ? strerror(errno) : NULL;
}

static const char *send_hello(int socket, int attempt, int rank) {
    char hello[HANDSHAKE_HELLO_BYTES];
    put32(hello, HANDSHAKE_MAGIC_AT, HANDSHAKE_MAGIC);
    put32(hello, HANDSHAKE_HELLO_VERSION_AT, HANDSHAKE_VERSION);
    put32(hello, HANDSHAKE_HELLO_RANK_AT, rank);
    put32(hello, HANDSHAKE_HELLO_ATTEMPT_AT, attempt);
    return send(socket, hello, sizeof hello, MSG_NOSIGNAL) == (ssize_t)sizeof hello ? NULL : "it closed the connection";
}

static const char *read_exactly(int socket, char *into, size_t bytes, int64_t deadline_ns) {
    while (bytes > 0) {
        ssize_t got = recv(socket, into, bytes, 0);
        if (got > 0) {
            into += got;
            bytes -= (size_t)got;
            continue;
        }
        if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
            return "it closed the connection";
        }
        int64_t left_ms = (deadline_ns - now_ns()) / NS_PER_MS;
        if (left_ms <= 0) {
            return "it did not reply in time";
        }
        (void)poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, (int)left_ms);
    }
    return NULL;
}

static int handshake(int socket, const char *directory, int attempt, int rank, int *session) {
    char welcome[HANDSHAKE_WELCOME_BYTES];
    int64_t deadline_ns = deadline_in(WELCOME_TIMEOUT_MS);
    const char *why = connect_to(socket, directory);
    why = why != NULL ? why : send_hello(socket, attempt, rank);
    why = why != NULL ? why : read_exactly(socket, welcome, sizeof welcome, deadline_ns);
    if (why != NULL || get32(welcome, HANDSHAKE_MAGIC_AT) != HANDSHAKE_MAGIC) {
        return no_answer(directory, why != NULL ? why : "something else listens there");
    }
    int error = get32(welcome, HANDSHAKE_WELCOME_ERROR_AT);
    if (error != ERRORS_NONE) {
        char text[LIMITS_MAX_TEXT_BYTES + 1] = {0};
        int64_t bytes = min64((uint32_t)get32(welcome, HANDSHAKE_WELCOME_TEXT_BYTES_AT), LIMITS_MAX_TEXT_BYTES);
        why = read_exactly(socket, text, (size_t)bytes, deadline_ns);
        return why != NULL ? no_answer(directory, why) : FAIL(error_from_sidecar(error), "%s", text);
    }
    *session = get32(welcome, HANDSHAKE_WELCOME_SESSION_AT);
    return COMMJOB_OK;
}

int map_shared(const char *path, int64_t offset, size_t bytes, char **mapping) {
    int fd = open(path, O_RDWR | O_CLOEXEC);
    void *mapped = fd < 0 ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    int cause = errno;
    if (fd >= 0) {
        close(fd);
    }
    if (mapped == MAP_FAILED) {
        return FAIL(cause == ENOENT ? COMMJOB_NO_SIDECAR : COMMJOB_OUT_OF_MEMORY,
                    "Cannot map the sidecar's file %s (%s).", path, strerror(cause));
    }
    *mapping = mapped;
    return COMMJOB_OK;
}

static char *attempt_file(const struct connection *connection, const char *name, int number) {
    return environment_attempt_file(connection->directory, connection->attempt, name, number);
}

int connection_map(const struct connection *connection, const char *prefix, int number, size_t bytes, char **mapping) {
    char *path = attempt_file(connection, prefix, number);
    int result = path == NULL ? NO_MEMORY() : map_shared(path, 0, bytes, mapping);
    free(path);
    return result;
}

// With both ends of the pipe open, a write cannot raise SIGPIPE.
static int open_doorbell(struct connection *connection) {
    char *path = attempt_file(connection, CHANNEL_FILES_DOORBELL, -1);
    if (path == NULL) {
        return NO_MEMORY();
    }
    connection->doorbell = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    int result = connection->doorbell >= 0 ? COMMJOB_OK
                                           : FAIL(errno == ENOENT ? COMMJOB_NO_SIDECAR : COMMJOB_LIMIT,
                                                  "Cannot open the sidecar's pipe %s (%s).", path, strerror(errno));
    free(path);
    return result;
}

int connection_open(struct connection *connection, const char *directory, int attempt, int rank) {
    *connection = (struct connection){.socket = process_open(UNIX_SOCKET), .doorbell = -1};
    if (connection->socket < 0) {
        return FAIL(COMMJOB_LIMIT, "Cannot open a socket for the session (%s).", strerror(errno));
    }
    int session = 0;
    TRY(handshake(connection->socket, directory, attempt, rank, &session));

    connection->attempt = attempt;
    connection->directory = strdup(directory);
    if (connection->directory == NULL) {
        return NO_MEMORY();
    }
    TRY(connection_map(connection, CHANNEL_FILES_SESSION_PREFIX, session, SESSION_LAYOUT_FILE_BYTES,
                       &connection->file));
    // A sidecar either refuses the hello's version, or writes that version here.
    int version = connection_header(connection, SESSION_LAYOUT_VERSION_AT);
    if (version != HANDSHAKE_VERSION) {
        return FAIL(COMMJOB_NO_SIDECAR,
                    "This client asked for channel version %d, but the sidecar answered with version %d: use the "
                    "client that the sidecar provides in %s.",
                    HANDSHAKE_VERSION, version, directory);
    }

    int local_rank = connection_header(connection, SESSION_LAYOUT_LOCAL_RANK_AT);
    connection->arena_path = attempt_file(connection, CHANNEL_FILES_ARENA_PREFIX, local_rank);
    connection->roster_path = attempt_file(connection, CHANNEL_FILES_ROSTER, -1);
    if (connection->arena_path == NULL || connection->roster_path == NULL) {
        return NO_MEMORY();
    }
    return open_doorbell(connection);
}

void connection_close(struct connection *connection) {
    process_close(connection->socket);
    if (connection->file != NULL) {
        munmap(connection->file, SESSION_LAYOUT_FILE_BYTES);
    }

    if (connection->doorbell >= 0) {
        close(connection->doorbell);
    }
    free(connection->directory);
    free(connection->arena_path);
    free(connection->roster_path);
}

int connection_header(const struct connection *connection, size_t at) {
    return (int)atomic_load_explicit(word32(connection->file, at), memory_order_acquire);
}
