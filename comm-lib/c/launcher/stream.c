#include "stream.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

enum {
    READ_BYTES = 64 * 1024,
    MAX_PARTIAL_BYTES = 1024 * 1024,
    MAX_DRAIN_READS = 16,
    REDRAW_MS = 100,
    LOG_REDRAW_MS = 1000,
};

static bool starts_line(const struct stream *stream, size_t at) {
    if (at == 0) {
        return stream->ending == LINE_ENDED;
    }
    return stream->partial[at - 1] == '\n' || (stream->partial[at - 1] == '\r' && stream->partial[at] != '\n');
}

// Passes on the first bytes of the partial buffer, with the prefix before each line and each redraw.
static void pass_on(struct stream *stream, size_t length, enum ending ending) {
    size_t prefix_bytes = strlen(stream->prefix);
    size_t total = length;
    for (size_t at = 0; at < length; at++) {
        total += starts_line(stream, at) ? prefix_bytes : 0;
    }
    char *text = resize(NULL, total);
    char *next = text;
    for (size_t at = 0; at < length; at++) {
        if (starts_line(stream, at)) {
            next = mempcpy(next, stream->prefix, prefix_bytes);
        }
        *next++ = stream->partial[at];
    }
    output_add(stream, stream->sink, text, total, ending);
    free(text);
    stream->ending = ending;
    stream->redraw_at_ms = 0;
    stream->partial_bytes -= length;
    memmove(stream->partial, stream->partial + length, stream->partial_bytes);
}

static void append(struct stream *stream, const char *bytes, size_t length) {
    stream->partial = resize(stream->partial, stream->partial_bytes + length);
    memcpy(stream->partial + stream->partial_bytes, bytes, length);
    stream->partial_bytes += length;
}

static void end_partial_line(struct stream *stream) {
    if (stream->partial_bytes > 0 || stream->ending != LINE_ENDED) {
        append(stream, "\n", 1);
        pass_on(stream, stream->partial_bytes, LINE_ENDED);
    }
}

static void remember_tail(struct stream *stream, const char *bytes, size_t length) {
    size_t added = length < MAX_TAIL_BYTES ? length : MAX_TAIL_BYTES;
    size_t room = MAX_TAIL_BYTES - added;
    size_t kept = stream->tail_bytes < room ? stream->tail_bytes : room;
    memmove(stream->tail, stream->tail + stream->tail_bytes - kept, kept);
    for (size_t i = 0; i < added; i++) {
        char byte = bytes[length - added + i];
        stream->tail[kept + i] = (char)(byte == '\0' ? ' ' : byte);
    }
    stream->tail_bytes = kept + added;
}

void stream_open(struct stream *stream, int source, int sink, const char *prefix, bool to_log) {
    *stream = (struct stream){.source = source, .sink = sink, .to_log = to_log};
    (void)snprintf(stream->prefix, sizeof stream->prefix, "%s", prefix);
}

static void take(struct stream *stream, const char *bytes, size_t length) {
    append(stream, bytes, length);
    const char *newline = memrchr(bytes, '\n', length);
    size_t rest = newline == NULL ? length : length - (size_t)(newline + 1 - bytes);
    if (newline != NULL) {
        pass_on(stream, stream->partial_bytes - rest, LINE_ENDED);
    }
    bool redraws = stream->ending == LINE_REDRAWN || memchr(bytes + length - rest, '\r', rest) != NULL;
    if (stream->partial_bytes > MAX_PARTIAL_BYTES || stream->ending == LINE_CONTINUES) {
        pass_on(stream, stream->partial_bytes, LINE_CONTINUES);
    } else if (redraws && stream->redraw_at_ms == 0) {
        stream->redraw_at_ms = now_ms() + (stream->to_log ? LOG_REDRAW_MS : REDRAW_MS);
    }
}

bool stream_read(struct stream *stream) {
    static char bytes[READ_BYTES];
    if (stream->source < 0) {
        return false;
    }
    ssize_t length = read(stream->source, bytes, sizeof bytes);
    if (length <= 0) {
        if (length == 0 || errno != EAGAIN) {
            stream_close(stream);
        }
        return false;
    }
    remember_tail(stream, bytes, (size_t)length);
    ssize_t dropped = stream->ended_early && bytes[0] == '\n' ? 1 : 0;
    stream->ended_early = false;
    if (length > dropped) {
        take(stream, bytes + dropped, (size_t)(length - dropped));
    }
    return true;
}

void stream_drain(struct stream *stream) {
    // Bounded, because a child that the rank left behind may go on writing.
    for (int reads = 0; reads < MAX_DRAIN_READS && stream_read(stream); reads++) {
    }
}

void stream_close(struct stream *stream) {
    if (stream->source >= 0) {
        end_partial_line(stream);
        free(stream->partial);
        stream->partial = NULL;
        close(stream->source);
        stream->source = -1;
    }
}

const char *stream_tail(const struct stream *stream) {
    size_t start = stream->tail_bytes;
    while (start > 0 && stream->tail[start - 1] == '\n') {
        start--;
    }
    static char text[MAX_TAIL_BYTES + 1];
    memcpy(text, stream->tail, start);
    text[start] = '\0';
    for (int lines = 0; start > 0; start--) {
        if (text[start - 1] == '\n') {
            lines++;
        }
        if (lines == MAX_TAIL_LINES) {
            break;
        }
    }
    return text + start;
}

int stream_advance(struct stream *stream) {
    if (stream->redraw_at_ms == 0) {
        return -1;
    }
    if (now_ms() < stream->redraw_at_ms) {
        return time_until(stream->redraw_at_ms);
    }
    if (stream->to_log) {
        end_partial_line(stream);
        stream->ended_early = true;
    } else {
        pass_on(stream, stream->partial_bytes, LINE_REDRAWN);
    }
    return -1;
}
