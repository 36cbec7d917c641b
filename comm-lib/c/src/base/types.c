// Element sizes, and a check at build time that commjob.h has the same codes as the channel.
#include "channel.h"
#include "commjob.h"

#define SAME(prefix, name) _Static_assert(COMMJOB_##name == prefix##name, #name " differs from io.commjob.channel")

SAME(ERRORS_, INVALID_ARGUMENT);
SAME(ERRORS_, NO_SIDECAR);
SAME(ERRORS_, OUT_OF_MEMORY);
SAME(ERRORS_, MISMATCH);
SAME(ERRORS_, TRUNCATED);
SAME(ERRORS_, TIMEOUT);
SAME(ERRORS_, PEER_GONE);
SAME(ERRORS_, ABORTED);
SAME(ERRORS_, CANCELLED);
SAME(ERRORS_, CLOSED);
SAME(ERRORS_, LIMIT);
SAME(CODES_ELEMENT_, INT8);
SAME(CODES_ELEMENT_, UINT8);
SAME(CODES_ELEMENT_, INT16);
SAME(CODES_ELEMENT_, INT32);
SAME(CODES_ELEMENT_, INT64);
SAME(CODES_ELEMENT_, BOOL);
SAME(CODES_ELEMENT_, FLOAT16);
SAME(CODES_ELEMENT_, BFLOAT16);
SAME(CODES_ELEMENT_, FLOAT32);
SAME(CODES_ELEMENT_, FLOAT64);
SAME(CODES_OPERATOR_, SUM);
SAME(CODES_OPERATOR_, PRODUCT);
SAME(CODES_OPERATOR_, MIN);
SAME(CODES_OPERATOR_, MAX);
SAME(CODES_OPERATOR_, AVG);
SAME(CODES_OPERATOR_, AND);
SAME(CODES_OPERATOR_, OR);
SAME(CODES_OPERATOR_, XOR);
SAME(SUBMISSION_, ANY_SOURCE); // NOLINT(misc-redundant-expression)
SAME(SUBMISSION_, ANY_TAG);    // NOLINT(misc-redundant-expression)

size_t commjob_type_size(commjob_type type) {
    switch (type) {
    case COMMJOB_INT8:
    case COMMJOB_UINT8:
    case COMMJOB_BOOL:
        return 1;
    case COMMJOB_INT16:
    case COMMJOB_FLOAT16:
    case COMMJOB_BFLOAT16:
        return 2;
    case COMMJOB_INT32:
    case COMMJOB_FLOAT32:
        return 4;
    case COMMJOB_INT64:
    case COMMJOB_FLOAT64:
        return 8;
    }
    return 0;
}
