#include "sidecar.h"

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

static void sidecar_close(struct sidecar *sidecar) {
    close(sidecar->socket);
    sidecar->socket = -1;
    sidecar->input_bytes = 0;
}

void sidecar_connect(struct sidecar *sidecar, const char *directory) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/launcher.sock", directory);
    if (length < 0 || (size_t)length >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        fail(directory);
    }
    sidecar->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (sidecar->socket < 0) {
        fail("cannot make a socket");
    }
    struct timeval timeout = {.tv_sec = SEND_TIMEOUT_S};
    setsockopt(sidecar->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (connect(sidecar->socket, (struct sockaddr *)&address, sizeof address) != 0) {
        sidecar_close(sidecar);
    }
    sidecar_send(sidecar, "hello 1", NULL);
}

void sidecar_send(struct sidecar *sidecar, const char *words, const char *text) {
    static const char digits[] = "0123456789abcdef";
    if (sidecar->socket < 0) {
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
    if (send(sidecar->socket, line, length, MSG_NOSIGNAL) != (ssize_t)length) {
        shutdown(sidecar->socket, SHUT_RDWR); // the next read then reports the loss
    }
    free(line);
}

bool sidecar_read(struct sidecar *sidecar) {
    ssize_t length =
        read(sidecar->socket, sidecar->input + sidecar->input_bytes, sizeof sidecar->input - sidecar->input_bytes);
    if (length <= 0) {
        sidecar_close(sidecar);
        return false;
    }
    sidecar->input_bytes += (size_t)length;
    return true;
}

bool sidecar_next_line(struct sidecar *sidecar, char line[SIDECAR_LINE_BYTES]) {
    const char *end = memchr(sidecar->input, '\n', sidecar->input_bytes);
    if (end == NULL) {
        return false;
    }
    size_t length = (size_t)(end - sidecar->input);
    memcpy(line, sidecar->input, length);
    line[length] = '\0';
    sidecar->input_bytes -= length + 1;
    memmove(sidecar->input, end + 1, sidecar->input_bytes);
    return true;
}
