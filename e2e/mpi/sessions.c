/* Without MPI_Init, makes a communicator of each process set that the rank is in, and prints the sum of its ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void sum_over(MPI_Session session, const char *set, int own) {
    MPI_Group group;
    int rank = 0;
    MPI_Group_from_session_pset(session, set, &group);
    MPI_Group_rank(group, &rank);
    if (rank != MPI_UNDEFINED) {
        MPI_Comm communicator;
        int sum = 0;
        MPI_Comm_create_from_group(group, set, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &communicator);
        MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, communicator);
        printf("rank %d is in %s: sum %d\n", own, set, sum);
        MPI_Comm_free(&communicator);
    }
    MPI_Group_free(&group);
}

int main(void) {
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group world;
    int own = 0;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_rank(world, &own);
    MPI_Group_free(&world);

    int sets = 0;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    for (int i = 0; i < sets; i++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        int length = sizeof name;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &length, name);
        sum_over(session, name, own);
    }
    MPI_Session_finalize(&session);
    return 0;
}
