#include "channel/bounce.h"

#include <string.h>

static size_t blocks_for(int64_t bytes) {
    return (size_t)(bytes + BOUNCE_BLOCK_BYTES - 1) / BOUNCE_BLOCK_BYTES;
}

int64_t bounce_allocate(struct bounce *bounce, int64_t bytes) {
    size_t blocks = blocks_for(bytes);
    char *end = bounce->in_use + BOUNCE_BLOCKS;
    char *start = memchr(bounce->in_use, 0, BOUNCE_BLOCKS);
    while (start != NULL && blocks <= (size_t)(end - start)) {
        char *used = memchr(start, 1, blocks);
        if (used == NULL) {
            memset(start, 1, blocks);
            return (start - bounce->in_use) * BOUNCE_BLOCK_BYTES;
        }
        start = memchr(used, 0, (size_t)(end - used));
    }
    return -1;
}

void bounce_free(struct bounce *bounce, int64_t offset, int64_t bytes) {
    memset(bounce->in_use + offset / BOUNCE_BLOCK_BYTES, 0, blocks_for(bytes));
}
