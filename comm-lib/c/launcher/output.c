#include "output.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

enum { READ_BYTES = 64 * 1024, MAX_LINE_BYTES = 1024 * 1024, MAX_QUEUED_BYTES = 1024 * 1024, MAX_DRAIN_READS = 16 };

// Whole lines for one sink. One queue serves both sinks, since they may be the same pipe.
struct chunk {
    struct chunk *next;
    int sink;
    size_t written;
    size_t length;
    char bytes[];
};

static struct {
    struct chunk *first;
    struct chunk *last;
    size_t bytes;
} queue;

// A carriage return alone ends a line too, or a progress bar would never show.
static bool ends_line(const char *bytes, size_t at, size_t length) {
    return bytes[at] == '\n' || (bytes[at] == '\r' && at + 1 < length && bytes[at + 1] != '\n');
}

// Queues the first bytes of the partial buffer, which end with a line.
static void queue_lines(struct stream *stream, size_t length) {
    size_t prefix_bytes = strlen(stream->prefix);
    size_t lines = 1;
    for (size_t at = 0; at < length; at++) {
        lines += ends_line(stream->partial, at, length) ? 1 : 0;
    }
    struct chunk *chunk = resize(NULL, sizeof(struct chunk) + length + (lines * prefix_bytes));
    *chunk = (struct chunk){.sink = stream->sink};
    size_t start = 0;
    for (size_t at = 0; at < length; at++) {
        if (at + 1 == length || ends_line(stream->partial, at, length)) {
            memcpy(chunk->bytes + chunk->length, stream->prefix, prefix_bytes);
            memcpy(chunk->bytes + chunk->length + prefix_bytes, stream->partial + start, at + 1 - start);
            chunk->length += prefix_bytes + at + 1 - start;
            start = at + 1;
        }
    }
    *(queue.first == NULL ? &queue.first : &queue.last->next) = chunk;
    queue.last = chunk;
    queue.bytes += chunk->length;
    stream->partial_bytes -= length;
    memmove(stream->partial, stream->partial + length, stream->partial_bytes);
}

static void append(struct stream *stream, const char *bytes, size_t length) {
    stream->partial = resize(stream->partial, stream->partial_bytes + length);
    memcpy(stream->partial + stream->partial_bytes, bytes, length);
    stream->partial_bytes += length;
}

static void end_partial_line(struct stream *stream) {
    if (stream->partial_bytes > 0) {
        append(stream, "\n", 1);
        queue_lines(stream, stream->partial_bytes);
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

void stream_open(struct stream *stream, int source, int sink, const char *prefix) {
    *stream = (struct stream){.source = source, .sink = sink};
    (void)snprintf(stream->prefix, sizeof stream->prefix, "%s", prefix);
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
    size_t searched = stream->partial_bytes == 0 ? 0 : stream->partial_bytes - 1;
    append(stream, bytes, (size_t)length);
    size_t end = stream->partial_bytes;
    while (end > searched && !ends_line(stream->partial, end - 1, stream->partial_bytes)) {
        end--;
    }
    if (end > searched) {
        queue_lines(stream, end);
    } else if (stream->partial_bytes > MAX_LINE_BYTES) {
        end_partial_line(stream);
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

bool output_is_full(void) {
    return queue.bytes > MAX_QUEUED_BYTES;
}

int output_next_sink(void) {
    return queue.first == NULL ? -1 : queue.first->sink;
}

void output_write(void) {
    struct chunk *chunk = queue.first;
    size_t left = chunk->length - chunk->written;
    ssize_t written = write(chunk->sink, chunk->bytes + chunk->written, left < PIPE_BUF ? left : PIPE_BUF);
    if (written >= 0) {
        chunk->written += (size_t)written;
    } else if (errno != EAGAIN) {
        chunk->written = chunk->length; // the reader has gone, so the output is dropped
    }
    if (chunk->written == chunk->length) {
        queue.first = chunk->next;
        queue.bytes -= chunk->length;
        free(chunk);
    }
}
