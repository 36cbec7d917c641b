// The books of a session's bounce area. A small ordinary buffer is copied there, which saves a round trip.
#pragma once

#include <stdint.h>

#include "channel.h"

#define BOUNCE_BLOCK_BYTES 256
#define BOUNCE_BLOCKS (SESSION_LAYOUT_BOUNCE_BYTES / BOUNCE_BLOCK_BYTES)

struct bounce {
    char in_use[BOUNCE_BLOCKS];
};

// Returns the lowest offset with room, so that memory in use stays warm, or -1.
int64_t bounce_take(struct bounce *bounce, int64_t bytes);
void bounce_give_back(struct bounce *bounce, int64_t offset, int64_t bytes);
