// The arena allocations that this process has mapped.
#pragma once

#include "session/session.h"

// Describes memory as a range of a lease if it is in this rank's arena, and otherwise as a stream.
int arena_resolve(const struct session *session, const void *memory, int64_t bytes, struct operand *operand);

void arena_unmap_all(struct session *session);
