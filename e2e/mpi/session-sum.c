// Sums 1,000 doubles in each of two sessions in turn, without MPI_Init.
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 1000, SESSIONS = 2 };

int main(void) {
    MPI_Session sessions[SESSIONS];
    int rank = 0;
    int size = 0;
    for (int i = 0; i < SESSIONS; i++) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[i]);
    }
    for (int i = 0; i < SESSIONS; i++) {
        MPI_Group group = MPI_GROUP_NULL;
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Group_from_session_pset(sessions[i], "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, i == 0 ? "first" : "second", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Comm_rank(comm, &rank);
        MPI_Comm_size(comm, &size);
        double values[COUNT] = {[COUNT - 1] = 1};
        MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_DOUBLE, MPI_SUM, comm);
        if (values[COUNT - 1] != size) {
            MPI_Abort(comm, 1);
        }
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
        MPI_Session_finalize(&sessions[i]);
    }
    printf("rank %d of %d passed\n", rank, size);
    return 0;
}
