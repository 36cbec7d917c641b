#include "selection.h"

#include "channel.h"
#include "settings.h"

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)

// The size from which the sidecar is faster, or 0 if there is none. `make bench-mpi` measures it.
static const int64_t MIN_BYTES[CALL_LOG_KINDS][PLACEMENT_UNKNOWN] = {
    [CODES_KIND_ALLREDUCE] = {[ONE_POD] = 256 * KIB, [SHARED_PODS] = 64 * KIB},
};

bool selection_prefers_sidecar(int kind, int64_t bytes, enum placement placement) {
    if (settings.min_bytes >= 0) {
        return bytes >= settings.min_bytes;
    }
    for (enum placement each = ONE_POD; each < PLACEMENT_UNKNOWN; each++) {
        int64_t min_bytes = MIN_BYTES[kind][each];
        if ((placement == each || placement == PLACEMENT_UNKNOWN) && min_bytes > 0 && bytes >= min_bytes) {
            return true;
        }
    }
    return false;
}
