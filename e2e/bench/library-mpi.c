#define _GNU_SOURCE
#include "library.h"
#include "method.h"

#include <mpi.h>

static MPI_Request pending;

void library_open(int *rank, int *ranks) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

void library_close(void) {
    MPI_Finalize();
}

float *library_allocate(long bytes, bool arena) {
    if (!arena) {
        return allocate(bytes);
    }
    float *memory = NULL;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, (void *)&memory);
    return memory;
}

void library_free(float *memory, bool arena) {
    if (arena) {
        MPI_Free_mem(memory);
    } else {
        free(memory);
    }
}

void barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

void allreduce(const float *input, float *output, long count) {
    MPI_Allreduce(input, output, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

void broadcast(float *buffer, long count) {
    MPI_Bcast(buffer, (int)count, MPI_FLOAT, 0, MPI_COMM_WORLD);
}

void allgather(const float *input, float *output, long block) {
    MPI_Allgather(input, (int)block, MPI_FLOAT, output, (int)block, MPI_FLOAT, MPI_COMM_WORLD);
}

void reduce_scatter(const float *input, float *output, long block) {
    MPI_Reduce_scatter_block(input, output, (int)block, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

void alltoall(const float *input, float *output, long block) {
    MPI_Alltoall(input, (int)block, MPI_FLOAT, output, (int)block, MPI_FLOAT, MPI_COMM_WORLD);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it looks for both halves in one function.
void start_allreduce(const float *input, float *output, long count) {
    MPI_Iallreduce(input, output, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &pending);
}

void finish_allreduce(void) {
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void greatest(double *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}
