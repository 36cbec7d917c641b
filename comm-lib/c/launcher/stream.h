// Cuts a rank's output into lines, and keeps the last ones.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "output.h"

enum { MAX_TAIL_BYTES = 2048, MAX_TAIL_LINES = 12, PREFIX_BYTES = 32 };

// One of a rank's two pipes.
struct stream {
    int source; // -1 once closed
    int sink;
    char prefix[PREFIX_BYTES];
    char *partial; // the line that has not ended yet
    size_t partial_bytes;
    bool to_log;          // a container's log shows nothing of a line before its end
    enum ending ending;   // of what was passed on last
    bool ended_early;     // a newline has been added, so the line's own is dropped
    int64_t redraw_at_ms; // when to pass on a partial line that holds a carriage return, or 0
    char tail[MAX_TAIL_BYTES];
    size_t tail_bytes;
};

void stream_open(struct stream *stream, int source, int sink, const char *prefix, bool to_log);

// Reads once. Returns whether there may be more.
bool stream_read(struct stream *stream);

// Reads what a process that has ended left in the pipe.
void stream_drain(struct stream *stream);

void stream_close(struct stream *stream);

// The last lines read, without the final line end. The text is valid until the next call.
const char *stream_tail(const struct stream *stream);

// Passes on a progress bar that is due. Returns the time until it must be called again, or -1.
int stream_advance(struct stream *stream);
