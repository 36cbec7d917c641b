// Makes one allreduce of 4 bytes and one of 4 MiB, and checks both.
#include <mpi.h>

enum { LARGE = 1 << 20 };

int main(int argc, char **argv) {
    static float values[LARGE] = {1, [LARGE - 1] = 1};
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, values, LARGE, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return (int)values[0] != size * size || (int)values[LARGE - 1] != size;
}
