/*
 * Prints the rank's application, and what it learns through shared memory and through messages: the sum of its node's
 * ranks, read from a shared window, and the sum of all ranks, which each sends to each other in a long message.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { INTS_FOR_EACH = 64 * 1024 };

static int sum_in_shared_memory(int rank) {
    MPI_Comm node;
    MPI_Win window;
    int *slot = NULL;
    int size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, (void *)&slot, &window);
    *slot = rank;
    MPI_Win_fence(0, window);
    int sum = 0;
    for (int peer = 0; peer < size; peer++) {
        MPI_Aint bytes = 0;
        int unit = 0;
        MPI_Win_shared_query(window, peer, &bytes, &unit, (void *)&slot);
        sum += *slot;
    }
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Comm_free(&node);
    return sum;
}

static int sum_by_messages(int rank, int size) {
    static int sent[INTS_FOR_EACH];
    static int received[INTS_FOR_EACH];
    int sum = 0;
    sent[INTS_FOR_EACH - 1] = rank;
    for (int step = 0; step < size; step++) {
        MPI_Sendrecv(sent, INTS_FOR_EACH, MPI_INT, (rank + step) % size, 0, received, INTS_FOR_EACH, MPI_INT,
                     (rank + size - step) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sum += received[INTS_FOR_EACH - 1];
    }
    return sum;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int size = 0;
    int *application = NULL;
    int known = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, (void *)&application, &known);
    int node_sum = sum_in_shared_memory(rank);
    printf("rank %d: application %d, node sum %d, world sum %d\n", rank, known ? *application : -1, node_sum,
           sum_by_messages(rank, size));
    MPI_Finalize();
    return 0;
}
