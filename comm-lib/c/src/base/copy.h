#pragma once

#include <stddef.h>

// Copies with non-temporal stores, which do not read the target's cache lines first and leave none of them in the
// cache. For a target that is not in the cache, that takes half the time of memcpy.
void copy_past_cache(char *target, const char *source, size_t bytes);
