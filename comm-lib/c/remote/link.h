// A connection to the sidecar's remote.sock. It opens with one line each way:
//
//   the agent:  start HOST     the sidecar:  ok | unknown TEXT | error TEXT
//   the server: serve          the sidecar:  ok, once there is a command for it
//
// The sidecars then carry bytes between the two, and read no more than the other end has taken. The bytes are frames:
// a type in one byte, a length in four, and that many bytes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LINK_HEADER_BYTES = 5,
    MAX_LINK_LINE_BYTES = 1024,
    MAX_DATA_BYTES = 16000,             // with its header, it fits one control message
    MAX_COMMAND_BYTES = 128 * 1024 - 1, // what Linux allows in one argument
};

enum frame_type {
    // From the agent.
    FRAME_COMMAND = 'c',
    FRAME_INPUT = 'i',  // empty at the end; the next waits for FRAME_TAKEN, so that input never holds up a signal
    FRAME_SIGNAL = 's', // its number in one byte
    // From the server.
    FRAME_OUTPUT = 'o',
    FRAME_ERROR = 'e',
    FRAME_TAKEN = 't',
    FRAME_EXIT = 'x', // the code in one byte, in the shell's convention
};

struct frame {
    enum frame_type type;
    const char *bytes;
    size_t length;
};

struct link {
    int socket; // -1 once it is lost
    char *unsent;
    size_t unsent_bytes;
    size_t input_bytes;
    char input[LINK_HEADER_BYTES + MAX_COMMAND_BYTES];
};

// Connects to this pod's sidecar, sends the line and waits for the answer. Returns false, with errno, if there is none.
bool link_open(struct link *link, const char *line, char answer[MAX_LINK_LINE_BYTES]);

void link_queue(struct link *link, enum frame_type type, const void *bytes, size_t length);

// What to poll the socket for.
short link_events(const struct link *link, bool reading);

// Sends and reads what the socket's events allow. It never blocks.
void link_transfer(struct link *link, short events);

// The first whole frame that has arrived. It stays valid, and the first, until link_drop.
bool link_peek(const struct link *link, struct frame *frame);
void link_drop(struct link *link, const struct frame *frame);
