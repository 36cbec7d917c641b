// Reads and writes fields at the channel's offsets.
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "The channel is little-endian.");

#define FIELD(bits)                                                                                                    \
    static inline int##bits##_t get##bits(const char *record, size_t at) {                                             \
        int##bits##_t value;                                                                                           \
        memcpy(&value, record + at, sizeof value);                                                                     \
        return value;                                                                                                  \
    }                                                                                                                  \
    static inline void put##bits(char *record, size_t at, int64_t value) {                                             \
        int##bits##_t narrow = (int##bits##_t)value;                                                                   \
        memcpy(record + at, &narrow, sizeof narrow);                                                                   \
    }

FIELD(8)
FIELD(16)
FIELD(32)
FIELD(64)

static inline _Atomic uint32_t *word32(char *record, size_t at) {
    return (_Atomic uint32_t *)(record + at);
}

static inline _Atomic uint64_t *word64(char *record, size_t at) {
    return (_Atomic uint64_t *)(record + at);
}
