#pragma once

#include <stddef.h>

// As memcpy, which on AMD's Zen 3 takes fifteen times as long if the target lies just ahead of the source within its
// page. Every large malloc() does, against a buffer that starts a page.
void copy_payload(char *target, const char *source, size_t bytes);

// Copies with non-temporal stores, which do not read the target's cache lines first and leave none of them in the
// cache. For a target that is not in the cache, that takes half the time of memcpy.
void copy_past_cache(char *target, const char *source, size_t bytes);
