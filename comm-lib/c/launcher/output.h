// Forwards the ranks' output in whole lines. A slow reader blocks the ranks, but never the launcher.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_TAIL_BYTES = 2048, MAX_TAIL_LINES = 12, PREFIX_BYTES = 32 };

// One of a rank's two pipes.
struct stream {
    int source; // -1 once closed
    int sink;
    char prefix[PREFIX_BYTES];
    char *partial; // the line that has not ended yet
    size_t partial_bytes;
    char tail[MAX_TAIL_BYTES];
    size_t tail_bytes;
};

void stream_open(struct stream *stream, int source, int sink, const char *prefix);

// Reads once. Returns whether there may be more.
bool stream_read(struct stream *stream);

// Reads what a process that has ended left in the pipe.
void stream_drain(struct stream *stream);

void stream_close(struct stream *stream);

// The last lines read, without the final line end. The text is valid until the next call.
const char *stream_tail(const struct stream *stream);

// Whether the write queue is full, so that reading should pause.
bool output_is_full(void);

// The descriptor that the next write goes to, or -1 if the queue is empty.
int output_next_sink(void);

// Writes at most PIPE_BUF bytes, which a writable pipe accepts without blocking.
void output_write(void);
