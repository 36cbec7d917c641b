// The calls that the C benchmarks time. library-commjob.c and library-mpi.c each implement them.
#pragma once

#include <stdbool.h>

void library_open(int *rank, int *ranks);
void library_close(void);

// Memory from the library's own allocator, or from malloc.
float *library_allocate(long bytes, bool arena);
void library_free(float *memory, bool arena);

// On float32, with sums, and with rank 0 as the root. A block is one rank's share.
void barrier(void);
void allreduce(const float *input, float *output, long count);
void broadcast(float *buffer, long count);
void allgather(const float *input, float *output, long block);
void reduce_scatter(const float *input, float *output, long block);
void alltoall(const float *input, float *output, long block);

// One at a time.
void start_allreduce(const float *input, float *output, long count);
void finish_allreduce(void);

// Replaces each value with the greatest at any rank.
void greatest(double *values, int count);
