// Hangs four ranks in the way that its argument names.
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int rank;
static int values[2];

static void receive_from(int source, MPI_Comm comm) {
    MPI_Recv(values, 1, MPI_INT, source, 7, comm, MPI_STATUS_IGNORE);
}

static void sum(int count, MPI_Comm comm) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, comm);
}

static void loop_for_ever(void) {
    for (volatile bool on = true; on;) {
    }
}

static void two_receives(void) {
    if (rank == 1 || rank == 3) {
        receive_from(4 - rank, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void receive_and_barrier(void) {
    if (rank == 3) {
        receive_from(1, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void skipped_collective(void) {
    if (rank != 2) {
        sum(1, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void skipped_last_collective(void) {
    if (rank != 2) {
        sum(1, MPI_COMM_WORLD);
    }
}

static void endless_loop(void) {
    if (rank == 1) {
        loop_for_ever();
    }
    sum(1, MPI_COMM_WORLD);
}

// Rank 0 waits for requests from rank 1, which waits in a communicator with other numbers for rank 3.
static void chain(void) {
    MPI_Comm odd = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &odd);
    MPI_Comm_set_name(odd, "columns");
    MPI_Request requests[2];
    if (rank == 3) {
        loop_for_ever();
    } else if (rank == 1) {
        MPI_Ibarrier(odd, &requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    } else if (rank == 0) {
        MPI_Irecv(&values[0], 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(&values[1], 1, MPI_INT, 2, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, (MPI_Status[2]){0});
    } else {
        receive_from(MPI_ANY_SOURCE, MPI_COMM_WORLD);
    }
}

static void killed(void) {
    if (rank == 3) {
        (void)raise(SIGKILL);
    }
    sum(1, MPI_COMM_WORLD);
}

static const struct {
    const char *name;
    void (*hang)(void);
} KINDS[] = {
    {"two-receives", two_receives},
    {"receive-and-barrier", receive_and_barrier},
    {"skipped-collective", skipped_collective},
    {"skipped-last-collective", skipped_last_collective},
    {"endless-loop", endless_loop},
    {"chain", chain},
    {"killed", killed},
};

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sum(2, MPI_COMM_WORLD);
    for (size_t i = 0; argc == 2 && i < sizeof KINDS / sizeof *KINDS; i++) {
        if (strcmp(argv[1], KINDS[i].name) == 0) {
            KINDS[i].hang();
        }
    }
    MPI_Finalize();
    return 0;
}
