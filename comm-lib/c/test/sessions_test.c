#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define GROUP(...) ((commjob_group){sizeof((int[]){__VA_ARGS__}) / sizeof(int), (int[]){__VA_ARGS__}})

// Frees the actual group.
static bool equals(commjob_group *actual, commjob_group expected) {
    bool same = actual->size == expected.size &&
                memcmp(actual->job_ranks, expected.job_ranks, (size_t)expected.size * sizeof(int)) == 0;
    commjob_group_free(actual);
    return same;
}

static void the_job_and_its_sets(struct fixture f) {
    const commjob_job *job = NULL;
    commjob_group set;
    OK(commjob_describe(f.session, &job));
    CHECK(job->rank == f.rank && job->size == RANKS && job->local_rank == f.rank % 2 && job->attempt == 0);
    CHECK(job->pod_count == 2 && job->pods[1]->first_rank == 2 && strcmp(job->pods[1]->role, "single") == 0);
    CHECK(job->process_set_count == 6);
    OK(commjob_process_set(f.session, job->process_sets[4], &set));
    CHECK(equals(&set, GROUP(0, 1)));
    FAILS(commjob_process_set(f.session, "nope", &set), COMMJOB_INVALID_ARGUMENT, "commjob://role/single.");
}

static void groups(struct fixture f) {
    const commjob_group a = GROUP(4, 1, 3);
    const commjob_group b = GROUP(3, 0, 4);
    commjob_group result;
    CHECK(commjob_group_union(a, b, &result) == COMMJOB_OK && equals(&result, GROUP(4, 1, 3, 0)));
    CHECK(commjob_group_intersection(a, b, &result) == COMMJOB_OK && equals(&result, GROUP(4, 3)));
    CHECK(commjob_group_difference(a, b, &result) == COMMJOB_OK && equals(&result, GROUP(1)));
    CHECK(commjob_group_include(a, 2, (int[]){2, 0}, &result) == COMMJOB_OK && equals(&result, GROUP(3, 4)));
    CHECK(commjob_group_exclude(a, 1, (int[]){0}, &result) == COMMJOB_OK && equals(&result, GROUP(1, 3)));
    CHECK(commjob_group_rank_of(a, 3) == 2 && commjob_group_rank_of(a, 0) == -1);
    FAILS(commjob_group_include(a, 2, (int[]){1, 1}, &result), COMMJOB_INVALID_ARGUMENT, "twice");
    FAILS(commjob_group_include(a, 1, (int[]){3}, &result), COMMJOB_INVALID_ARGUMENT, "out of range");
    FAILS(commjob_comm_create(f.session, a, "", &(commjob_comm){0}), COMMJOB_INVALID_ARGUMENT, "no such rank");
}

static void split(struct fixture f) {
    commjob_comm half;
    commjob_group group;
    int32_t sum = f.rank;
    OK(commjob_comm_split(f.comm, f.rank % 2, -f.rank, &half));
    OK(commjob_comm_group(half, &group));
    CHECK(equals(&group, f.rank == 1 ? GROUP(1) : GROUP(2, 0)));
    OK(commjob_allreduce(half, &sum, &sum, 1, COMMJOB_INT32, COMMJOB_SUM, NULL));
    CHECK(sum == (f.rank == 1 ? 1 : 2));
    OK(commjob_comm_close(half));
    FAILS(commjob_barrier(half, NULL), COMMJOB_CLOSED, "communicator");
}

static void memory(struct fixture f) {
    void *first = NULL;
    void *second = NULL;
    OK(commjob_alloc(f.session, 10 << 20, &first));
    FAILS(commjob_alloc(f.session, 10 << 20, &second), COMMJOB_OUT_OF_MEMORY, "sharedMemory");
    memset(first, 1, 10 << 20);
    OK(commjob_free(first));
    FAILS(commjob_free(first), COMMJOB_CLOSED, "has been freed");
    OK(commjob_alloc(f.session, 10 << 20, &second));
    CHECK(is_series(second, 10 << 18, 0, 0));
    OK(commjob_free(second));
}

static int open_descriptors(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (; folder != NULL && readdir(folder) != NULL; count++) {
    }
    CHECK(folder != NULL && closedir(folder) == 0);
    return count;
}

static void *receive_nothing(void *comm) {
    CHECK(commjob_receive(*(commjob_comm *)comm, NULL, 0, COMMJOB_INT8, 0, 0, NULL, NULL) > COMMJOB_OK);
    return NULL;
}

// The leak sanitizer checks the heap. Two large allocations fit the arena only if closing has freed the first.
static void closing_frees_everything_and_ends_waits(struct fixture f) {
    (void)f;
    const int before = open_descriptors();
    for (int cycle = 0; cycle < 50; cycle++) {
        commjob_session session;
        commjob_request request;
        void *arena = NULL;
        pthread_t thread;
        OK(commjob_open(&session));
        commjob_comm alone = alone_in(session);
        CHECK(pthread_create(&thread, NULL, receive_nothing, &alone) == 0);
        OK(commjob_alloc(session, cycle < 3 ? 10 << 20 : 64, &arena));
        OK(commjob_receive(alone, arena, 1, COMMJOB_INT8, 0, 1, NULL, &request));
        OK(commjob_watch(request));
        OK(commjob_close(session));
        pthread_join(thread, NULL);
        FAILS(commjob_close(session), COMMJOB_CLOSED, "session");
        FAILS(commjob_barrier(alone, NULL), COMMJOB_CLOSED, "communicator");
    }
    CHECK(open_descriptors() == before);
}

static void a_forked_child_keeps_nothing_but_may_open_its_own(struct fixture f) {
    const int before = open_descriptors();
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        commjob_session own;
        CHECK(open_descriptors() < before);
        FAILS(commjob_barrier(f.comm, NULL), COMMJOB_CLOSED, "after fork()");
        FAILS(commjob_close(f.session), COMMJOB_CLOSED, "after fork()");
        OK(commjob_open(&own));
        OK(commjob_barrier(alone_in(own), NULL));
        OK(commjob_close(own));
        _exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    OK(commjob_barrier(f.comm, NULL));
}

const struct test SESSION_TESTS[] = {TEST(the_job_and_its_sets),
                                     TEST(groups),
                                     TEST(split),
                                     TEST(memory),
                                     TEST(closing_frees_everything_and_ends_waits),
                                     TEST(a_forked_child_keeps_nothing_but_may_open_its_own),
                                     {0}};
