// The line protocol with the sidecar, on launcher.sock. Texts travel in hexadecimal.
// The INDEX of a process is its local rank, or -1 if it starts all the ranks itself.
//
//   to the sidecar                               from the sidecar
//   hello 1              (no rank is running)    run ATTEMPT MASTER_ADDRESS GRACE_MS
//   exited INDEX code|signal NUMBER STDERR       stop DELAY_MS
//   unstartable REASON                           finish
//   terminating          (it got SIGTERM)
//   idle                 (all processes gone)
#ifndef COMMJOB_LAUNCHER_LINK_H
#define COMMJOB_LAUNCHER_LINK_H

#include <stdbool.h>
#include <stddef.h>

enum { LINK_LINE_BYTES = 256 };

struct link {
    int socket; // -1 while there is no sidecar
    char input[LINK_LINE_BYTES];
    size_t input_bytes;
};

void link_connect(struct link *link, const char *directory);

// Sends the words, then the text if there is one. Without a sidecar it does nothing.
void link_send(struct link *link, const char *words, const char *text);

// Reads what has arrived. Returns false, and closes the link, if the sidecar is gone.
bool link_read(struct link *link);

// Takes the next whole line, if there is one.
bool link_next_line(struct link *link, char line[LINK_LINE_BYTES]);

#endif
