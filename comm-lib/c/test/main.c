#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

void check(bool holds, const char *what, const char *file, int line) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: not true: %s\nThe last error: %s\n", file, line, what, commjob_error_message());
        _Exit(EXIT_FAILURE);
    }
}

bool failed_with(int result, int code, const char *words) {
    return result == code && strstr(commjob_error_message(), words) != NULL;
}

int32_t *series(int64_t count, int32_t first, int32_t step) {
    int32_t *values = malloc((size_t)(count + 1) * sizeof *values);
    CHECK(values != NULL);
    for (int32_t i = 0; i < count; i++) {
        values[i] = first + step * i;
    }
    return values;
}

bool is_series(const int32_t *values, int64_t count, int32_t first, int32_t step) {
    int32_t *expected = series(count, first, step);
    bool same = memcmp(values, expected, (size_t)count * sizeof *values) == 0;
    free(expected);
    return same;
}

commjob_comm alone_in(commjob_session session) {
    commjob_group self;
    commjob_comm comm;
    OK(commjob_process_set(session, "mpi://SELF", &self));
    OK(commjob_comm_create(session, self, "alone", &comm));
    commjob_group_free(&self);
    return comm;
}

int main(void) {
    struct fixture f;
    commjob_comm world;
    OK(commjob_open(&f.session));
    OK(commjob_world(f.session, &world));
    OK(commjob_comm_rank(world, &f.rank));
    int passed = 0;
    const struct test *const lists[] = {COLLECTIVE_TESTS, MAILBOX_TESTS, MESSAGE_TESTS,
                                        ONE_SIDED_TESTS,  SESSION_TESTS, NULL};
    for (const struct test *const *list = lists; *list != NULL; list++) {
        for (const struct test *test = *list; test->name != NULL; test++, passed++) {
            OK(commjob_comm_duplicate(world, &f.comm));
            test->run(f);
            OK(commjob_barrier(world, NULL));
            OK(commjob_comm_close(f.comm));
        }
    }
    OK(commjob_close(f.session));
    printf("%d passed\n", passed);
    return EXIT_SUCCESS;
}
