#include "base/copy.h"

#include <emmintrin.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define CACHE_LINE_BYTES 64
#define PAGE_BYTES 4096

static inline void copy_lines(char *target, const char *source, size_t bytes, bool past_cache) {
    size_t head = -(uintptr_t)target % CACHE_LINE_BYTES;
    size_t at = head < bytes ? head : bytes;
    memcpy(target, source, at);
    for (; bytes - at >= CACHE_LINE_BYTES; at += CACHE_LINE_BYTES) {
        enum { PARTS = CACHE_LINE_BYTES / sizeof(__m128i) };
        __m128i line[PARTS];
#pragma GCC unroll 4
        for (int part = 0; part < PARTS; part++) {
            line[part] = _mm_loadu_si128((const __m128i *)(source + at) + part);
        }
#pragma GCC unroll 4
        for (int part = 0; part < PARTS; part++) {
            if (past_cache) {
                _mm_stream_si128((__m128i *)(target + at) + part, line[part]);
            } else {
                _mm_store_si128((__m128i *)(target + at) + part, line[part]);
            }
        }
    }
    memcpy(target + at, source + at, bytes - at);
}

void copy_payload(char *target, const char *source, size_t bytes) {
    size_t lead = ((uintptr_t)target - (uintptr_t)source) % PAGE_BYTES;
    if (lead > 0 && lead < CACHE_LINE_BYTES) {
        copy_lines(target, source, bytes, false);
    } else {
        memcpy(target, source, bytes);
    }
}

void copy_past_cache(char *target, const char *source, size_t bytes) {
    copy_lines(target, source, bytes, true);
    // Such stores are not ordered by a later release.
    _mm_sfence();
}
