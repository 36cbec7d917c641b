// Heat spreads along a rod whose ends are held at 0 and 100 degrees. Each rank has a piece of it. This is plain MPI.
//
//   mpicc examples/mpi/heat.c -o heat
//   commjob run --pods 2 --ranks-per-pod 2 -- ./heat
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 4, HOT_END = 100, STEPS = 500 };

// Cells 0 and CELLS + 1 are copies of the neighbours' outer cells.
static void exchange_edges(double *rod, int left, int right) {
    MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[CELLS + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(&rod[CELLS], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double rod[CELLS + 2] = {[CELLS + 1] = rank == size - 1 ? HOT_END : 0};
    for (int step = 0; step < STEPS; step++) {
        exchange_edges(rod, rank > 0 ? rank - 1 : MPI_PROC_NULL, rank < size - 1 ? rank + 1 : MPI_PROC_NULL);
        for (int cell = 1; cell <= CELLS; cell++) {
            rod[cell] = (rod[cell - 1] + rod[cell + 1]) / 2;
        }
    }

    double mean = 0;
    for (int cell = 1; cell <= CELLS; cell++) {
        mean += rod[cell] / (CELLS * size);
    }
    MPI_Allreduce(MPI_IN_PLACE, &mean, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d of %d: the rod's mean is %.1f degrees\n", rank, size, mean);
    MPI_Finalize();
    return 0;
}
