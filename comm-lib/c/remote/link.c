#include "link.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "once.h"
#include "support.h"

static void link_close(struct link *link) {
    int error = errno;
    close(link->socket);
    errno = error;
    link->socket = -1;
    link->unsent_bytes = 0;
}

static bool connect_to_sidecar(struct link *link) {
    const char *directory = getenv("COMMJOB_DIR");
    if (directory == NULL) {
        directory = getenv(FIRST_POD_DIRECTORY);
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/remote.sock",
                          directory == NULL ? "/commjob" : directory);
    if (length < 0 || (size_t)length >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    link->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return link->socket >= 0 && connect(link->socket, (struct sockaddr *)&address, sizeof address) == 0;
}

// A byte at a time, since frames follow.
static bool read_line(int socket, char line[MAX_LINK_LINE_BYTES]) {
    for (size_t length = 0; length < MAX_LINK_LINE_BYTES && read(socket, &line[length], 1) == 1; length++) {
        if (line[length] == '\n') {
            line[length] = '\0';
            return true;
        }
    }
    errno = ECONNRESET;
    return false;
}

bool link_open(struct link *link, const char *line, char answer[MAX_LINK_LINE_BYTES]) {
    link->socket = -1;
    char *whole = format("%s\n", line);
    bool answered = connect_to_sidecar(link) && send(link->socket, whole, strlen(whole), MSG_NOSIGNAL) > 0 &&
                    read_line(link->socket, answer);
    if (!answered) {
        link_close(link);
    }
    free(whole);
    return answered;
}

void link_queue(struct link *link, enum frame_type type, const void *bytes, size_t length) {
    if (link->socket < 0) {
        return;
    }
    link->unsent = resize(link->unsent, link->unsent_bytes + LINK_HEADER_BYTES + length);
    char *frame = link->unsent + link->unsent_bytes;
    uint32_t stated = (uint32_t)length;
    frame[0] = (char)type;
    memcpy(frame + 1, &stated, sizeof stated);
    memcpy(frame + LINK_HEADER_BYTES, bytes, length);
    link->unsent_bytes += LINK_HEADER_BYTES + length;
}

short link_events(const struct link *link, bool reading) {
    return (short)((reading ? POLLIN : 0) | (link->unsent_bytes > 0 ? POLLOUT : 0));
}

static void send_some(struct link *link) {
    ssize_t sent = send(link->socket, link->unsent, link->unsent_bytes, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
        link->unsent_bytes -= (size_t)sent;
        memmove(link->unsent, link->unsent + sent, link->unsent_bytes);
    } else if (errno != EAGAIN) {
        link->unsent_bytes = 0; // the other end's last frames are still to be read
    }
}

// A frame that is too long fills the buffer, and the empty read after that ends the link.
static void read_some(struct link *link) {
    ssize_t length =
        recv(link->socket, link->input + link->input_bytes, sizeof link->input - link->input_bytes, MSG_DONTWAIT);
    if (length > 0) {
        link->input_bytes += (size_t)length;
    } else if (length == 0 || errno != EAGAIN) {
        link_close(link);
    }
}

void link_transfer(struct link *link, short events) {
    struct frame waiting;
    if (events != 0 && link->unsent_bytes > 0) {
        send_some(link);
    }
    if ((events & ~POLLOUT) != 0 && !link_peek(link, &waiting)) {
        read_some(link);
    }
}

bool link_peek(const struct link *link, struct frame *frame) {
    uint32_t length = 0;
    if (link->input_bytes < LINK_HEADER_BYTES) {
        return false;
    }
    memcpy(&length, link->input + 1, sizeof length);
    *frame = (struct frame){(enum frame_type)link->input[0], link->input + LINK_HEADER_BYTES, length};
    return link->input_bytes - LINK_HEADER_BYTES >= length;
}

void link_drop(struct link *link, const struct frame *frame) {
    size_t length = LINK_HEADER_BYTES + frame->length;
    link->input_bytes -= length;
    memmove(link->input, link->input + length, link->input_bytes);
}
