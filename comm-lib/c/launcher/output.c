#include "output.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

enum { MAX_QUEUED_BYTES = 1024 * 1024, MAX_PAUSE_MS = 5000 };

struct chunk {
    struct chunk *next;
    const void *writer;
    int sink;
    enum ending ending;
    size_t written;
    size_t length;
    char bytes[];
};

struct queue {
    struct chunk *first;
    struct chunk *last;
    size_t bytes;
};

struct sink {
    const void *writer; // of the last chunk, with its ending and time
    enum ending ending;
    int64_t at_ms;
    struct queue held; // what waits for the end of a long line
};

// One queue serves both sinks, since they may be the same pipe.
static struct queue ready;
static struct sink sinks[STDERR_FILENO + 1];

static struct chunk *new_chunk(const void *writer, int sink, const char *bytes, size_t length, enum ending ending) {
    struct chunk *chunk = resize(NULL, sizeof(struct chunk) + length);
    *chunk = (struct chunk){.writer = writer, .sink = sink, .ending = ending, .length = length};
    memcpy(chunk->bytes, bytes, length);
    return chunk;
}

static void push(struct queue *queue, struct chunk *chunk) {
    chunk->next = NULL;
    *(queue->first == NULL ? &queue->first : &queue->last->next) = chunk;
    queue->last = chunk;
    queue->bytes += chunk->length;
}

static bool must_wait(const struct sink *sink, const void *writer) {
    return sink->ending == LINE_CONTINUES && sink->writer != writer;
}

static void place(struct sink *sink, struct chunk *chunk) {
    if (must_wait(sink, chunk->writer)) {
        push(&sink->held, chunk);
        return;
    }
    if (sink->ending == LINE_REDRAWN && sink->writer != chunk->writer) {
        push(&ready, new_chunk(NULL, chunk->sink, "\n", 1, LINE_ENDED));
    }
    push(&ready, chunk);
    sink->writer = chunk->writer;
    sink->ending = chunk->ending;
    sink->at_ms = now_ms();
}

static void release_held(struct sink *sink) {
    while (sink->held.first != NULL && sink->ending != LINE_CONTINUES) {
        struct chunk *next = sink->held.first;
        sink->held = (struct queue){0};
        while (next != NULL) {
            struct chunk *chunk = next;
            next = chunk->next;
            place(sink, chunk);
        }
    }
}

void output_add(const void *writer, int sink, const char *bytes, size_t length, enum ending ending) {
    place(&sinks[sink], new_chunk(writer, sink, bytes, length, ending));
    release_held(&sinks[sink]);
}

bool output_accepts(const void *writer, int sink) {
    return ready.bytes <= MAX_QUEUED_BYTES &&
           (!must_wait(&sinks[sink], writer) || sinks[sink].held.bytes <= MAX_QUEUED_BYTES);
}

int output_advance(void) {
    int timeout_ms = -1;
    for (struct sink *sink = &sinks[STDOUT_FILENO]; sink <= &sinks[STDERR_FILENO]; sink++) {
        if (ready.bytes > MAX_QUEUED_BYTES) {
            sink->at_ms = now_ms(); // the pause is the reader's
        }
        if (sink->held.first != NULL && now_ms() >= sink->at_ms + MAX_PAUSE_MS) {
            sink->ending = LINE_REDRAWN;
            release_held(sink);
        }
        if (sink->held.first != NULL) {
            timeout_ms = sooner(timeout_ms, time_until(sink->at_ms + MAX_PAUSE_MS));
        }
    }
    return timeout_ms;
}

int output_next_sink(void) {
    return ready.first == NULL ? -1 : ready.first->sink;
}

void output_write(void) {
    struct chunk *chunk = ready.first;
    size_t left = chunk->length - chunk->written;
    ssize_t written = write(chunk->sink, chunk->bytes + chunk->written, left < PIPE_BUF ? left : PIPE_BUF);
    if (written >= 0) {
        chunk->written += (size_t)written;
    } else if (errno != EAGAIN) {
        chunk->written = chunk->length; // the reader has gone, so the output is dropped
    }
    if (chunk->written == chunk->length) {
        sinks[chunk->sink].at_ms = now_ms();
        ready.first = chunk->next;
        ready.bytes -= chunk->length;
        free(chunk);
    }
}
