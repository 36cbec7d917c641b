// The line protocol with the sidecar, on launcher.sock. STDERR and REASON are hex-encoded.
// The INDEX of a process is its local rank, or -1 if it starts all the ranks itself.
//
//   to the sidecar                               from the sidecar
//   hello 1              (no rank is running)    run ATTEMPT MASTER_ADDRESS GRACE_MS [FIRST_RANK POD_INDEX]
//   exited INDEX code|signal NUMBER STDERR       stop DELAY_MS
//   unstartable REASON                           finish
//   terminating          (it got SIGTERM)        ping
//   idle                 (all processes gone)    warn TEXT
//   pong                                         check, with the words of run
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { SIDECAR_LINE_BYTES = 256 };

struct sidecar {
    int socket; // -1 while there is no sidecar
    char input[SIDECAR_LINE_BYTES];
    size_t input_bytes;
};

void sidecar_connect(struct sidecar *sidecar, const char *directory);

// Sends the words, then the text if there is one. Without a sidecar it does nothing.
void sidecar_send(struct sidecar *sidecar, const char *words, const char *text);

// Reads what has arrived. Returns false, and closes the socket, if the sidecar is gone.
bool sidecar_read(struct sidecar *sidecar);

// Takes the next whole line, if there is one.
bool sidecar_next_line(struct sidecar *sidecar, char line[SIDECAR_LINE_BYTES]);
