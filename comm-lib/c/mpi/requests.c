#include "requests.h"

#include <stdatomic.h>

enum { INDEX_BITS = 12 };

// The key of an entry that is being read or written.
#define BUSY UINTPTR_MAX

struct entry {
    _Atomic word request; // 0 if it is empty.
    bool persistent;
    struct awaited awaited;
};

static struct entry entries[1 << INDEX_BITS];
static atomic_int used;

static struct entry *entry_of(word request) {
    return &entries[request * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INDEX_BITS)];
}

void requests_add(word request, const struct awaited *awaited, bool persistent) {
    struct entry *entry = entry_of(request);
    word before = atomic_exchange(&entry->request, BUSY);
    if (before != BUSY) {
        entry->persistent = persistent;
        entry->awaited = *awaited;
        if (before == 0) {
            used++;
        }
        atomic_store_explicit(&entry->request, request, memory_order_release);
    }
}

bool requests_find(word request, struct awaited *awaited, bool forget) {
    struct entry *entry = entry_of(request);
    if (request == 0 || !atomic_compare_exchange_strong(&entry->request, &(word){request}, BUSY)) {
        return false;
    }
    *awaited = entry->awaited;
    forget = forget && !entry->persistent;
    if (forget) {
        used--;
    }
    atomic_store_explicit(&entry->request, forget ? 0 : request, memory_order_release);
    return true;
}

bool requests_may_be_active(void) {
    return used > 0;
}
