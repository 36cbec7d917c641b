#include "base/copy.h"

#include <emmintrin.h>
#include <stdint.h>
#include <string.h>

#define CACHE_LINE_BYTES 64

void copy_past_cache(char *target, const char *source, size_t bytes) {
    size_t head = -(uintptr_t)target % CACHE_LINE_BYTES;
    size_t at = head < bytes ? head : bytes;
    memcpy(target, source, at);
    for (; bytes - at >= CACHE_LINE_BYTES; at += CACHE_LINE_BYTES) {
        for (size_t part = at; part < at + CACHE_LINE_BYTES; part += sizeof(__m128i)) {
            _mm_stream_si128((__m128i *)(target + part), _mm_loadu_si128((const __m128i *)(source + part)));
        }
    }
    memcpy(target + at, source + at, bytes - at);
    // Such stores are not ordered by a later release.
    _mm_sfence();
}
