// The C suite runs as each of three ranks: two in a pod of role "pair", and one of role "single".
#pragma once

#include <stdbool.h>

#include "commjob.h"

enum { RANKS = 3, LARGE = 300007 };

struct fixture {
    commjob_session session;
    commjob_comm comm; // Of all ranks, and the test's own.
    int rank;
};

struct test {
    const char *name;
    void (*run)(struct fixture f);
};

// Each list ends with an empty entry.
extern const struct test COLLECTIVE_TESTS[];
extern const struct test MAILBOX_TESTS[];
extern const struct test MESSAGE_TESTS[];
extern const struct test ONE_SIDED_TESTS[];
extern const struct test SESSION_TESTS[];

#define TEST(function) {#function, function}
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == COMMJOB_OK)
#define FAILS(call, code, words) CHECK(failed_with(call, code, words))

void check(bool holds, const char *what, const char *file, int line);
bool failed_with(int result, int code, const char *words);

// Memory from malloc, with each element set to first + step * index.
int32_t *series(int64_t count, int32_t first, int32_t step);
bool is_series(const int32_t *values, int64_t count, int32_t first, int32_t step);

commjob_comm alone_in(commjob_session session);
