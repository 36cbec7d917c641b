#include "link.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "support.h"

enum { SEND_TIMEOUT_S = 5 };

static void link_close(struct link *link) {
    close(link->socket);
    link->socket = -1;
    link->input_bytes = 0;
}

void link_connect(struct link *link, const char *directory) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/launcher.sock", directory);
    if (length < 0 || (size_t)length >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        fail(directory);
    }
    link->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link->socket < 0) {
        fail("cannot make a socket");
    }
    struct timeval timeout = {.tv_sec = SEND_TIMEOUT_S};
    setsockopt(link->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (connect(link->socket, (struct sockaddr *)&address, sizeof address) != 0) {
        link_close(link);
    }
    link_send(link, "hello 1", NULL);
}

void link_send(struct link *link, const char *words, const char *text) {
    static const char digits[] = "0123456789abcdef";
    if (link->socket < 0) {
        return;
    }
    size_t length = strlen(words);
    char *line = resize(NULL, length + 2 + (text == NULL ? 0 : 2 * strlen(text)));
    memcpy(line, words, length + 1);
    if (text != NULL) {
        line[length++] = ' ';
        for (const unsigned char *byte = (const unsigned char *)text; *byte != '\0'; byte++) {
            line[length++] = digits[*byte / 16];
            line[length++] = digits[*byte % 16];
        }
    }
    line[length++] = '\n';
    if (send(link->socket, line, length, MSG_NOSIGNAL) != (ssize_t)length) {
        shutdown(link->socket, SHUT_RDWR); // the next read then reports the loss
    }
    free(line);
}

bool link_read(struct link *link) {
    ssize_t length = read(link->socket, link->input + link->input_bytes, sizeof link->input - link->input_bytes);
    if (length <= 0) {
        link_close(link);
        return false;
    }
    link->input_bytes += (size_t)length;
    return true;
}

bool link_next_line(struct link *link, char line[LINK_LINE_BYTES]) {
    const char *end = memchr(link->input, '\n', link->input_bytes);
    if (end == NULL) {
        return false;
    }
    size_t length = (size_t)(end - link->input);
    memcpy(line, link->input, length);
    line[length] = '\0';
    link->input_bytes -= length + 1;
    memmove(link->input, end + 1, link->input_bytes);
    return true;
}
