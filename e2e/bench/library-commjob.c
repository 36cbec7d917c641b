#define _GNU_SOURCE
#include "library.h"
#include "method.h"

#include <commjob.h>

static commjob_session session;
static commjob_comm world;
static commjob_request pending;

static void check(int result) {
    if (result != COMMJOB_OK) {
        (void)fprintf(stderr, "%s\n", commjob_error_message());
        exit(EXIT_FAILURE);
    }
}

void library_open(int *rank, int *ranks) {
    check(commjob_open(&session));
    check(commjob_world(session, &world));
    check(commjob_comm_rank(world, rank));
    check(commjob_comm_size(world, ranks));
}

void library_close(void) {
    check(commjob_close(session));
}

float *library_allocate(long bytes, bool arena) {
    if (!arena) {
        return allocate(bytes);
    }
    void *memory = NULL;
    check(commjob_alloc(session, (size_t)bytes, &memory));
    return memory;
}

void library_free(float *memory, bool arena) {
    if (arena) {
        check(commjob_free(memory));
    } else {
        free(memory);
    }
}

void barrier(void) {
    check(commjob_barrier(world, NULL));
}

void allreduce(const float *input, float *output, long count) {
    check(commjob_allreduce(world, input, output, count, COMMJOB_FLOAT32, COMMJOB_SUM, NULL));
}

void broadcast(float *buffer, long count) {
    check(commjob_broadcast(world, buffer, count, COMMJOB_FLOAT32, 0, NULL));
}

void allgather(const float *input, float *output, long block) {
    check(commjob_allgather(world, input, output, block, COMMJOB_FLOAT32, NULL));
}

void reduce_scatter(const float *input, float *output, long block) {
    check(commjob_reduce_scatter(world, input, output, block, COMMJOB_FLOAT32, COMMJOB_SUM, NULL));
}

void alltoall(const float *input, float *output, long block) {
    check(commjob_alltoall(world, input, output, block, COMMJOB_FLOAT32, NULL));
}

void start_allreduce(const float *input, float *output, long count) {
    check(commjob_allreduce(world, input, output, count, COMMJOB_FLOAT32, COMMJOB_SUM, &pending));
}

void finish_allreduce(void) {
    check(commjob_wait(pending, COMMJOB_FOREVER, NULL));
    check(commjob_request_free(pending));
}

void greatest(double *values, int count) {
    check(commjob_allreduce(world, values, values, count, COMMJOB_FLOAT64, COMMJOB_MAX, NULL));
}
