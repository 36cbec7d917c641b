// The launcher's standard output and error, which all ranks share. Their lines never mix.
// A slow reader blocks the ranks, but never the launcher.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum ending {
    LINE_ENDED,
    LINE_REDRAWN,   // a progress bar, which is ended as soon as another writer has something to say
    LINE_CONTINUES, // too long to keep in memory, so other writers wait for its end
};

// Queues a copy of the bytes for the sink, which is STDOUT_FILENO or STDERR_FILENO.
void output_add(const void *writer, int sink, const char *bytes, size_t length, enum ending ending);

// False while the writer should pause, because too much is queued.
bool output_accepts(const void *writer, int sink);

// Ends a long line whose writer has paused while others wait. Returns the time until it must be called again, or -1.
int output_advance(void);

// The descriptor that the next write goes to, or -1 if the queue is empty.
int output_next_sink(void);

// Writes at most PIPE_BUF bytes, which a writable pipe accepts without blocking.
void output_write(void);
