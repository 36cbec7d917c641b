// Allocates a session's bounce area. Copying a small buffer there saves a round trip to the sidecar.
#pragma once

#include <stdint.h>

#include "channel.h"

#define BOUNCE_BLOCK_BYTES 256
#define BOUNCE_BLOCKS (SESSION_LAYOUT_BOUNCE_BYTES / BOUNCE_BLOCK_BYTES)

struct bounce {
    char in_use[BOUNCE_BLOCKS];
};

// Returns the lowest free offset, which is likely to be cached, or -1 if there is no room.
int64_t bounce_allocate(struct bounce *bounce, int64_t bytes);
void bounce_free(struct bounce *bounce, int64_t offset, int64_t bytes);
