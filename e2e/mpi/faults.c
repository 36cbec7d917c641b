/*
 * Rank 2 fails while the others exchange messages with it. Each argument is the fault of one attempt: abort, return
 * (without MPI_Finalize), kill, error (a bad argument) or spawn. After the last, all ranks succeed.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CULPRIT = 2, ABORT_CODE = 7, NO_SUCH_RANK = 99 };

static void fail(const char *fault, char *program) {
    (void)fprintf(stderr, "about to %s\n", fault);
    if (strcmp(fault, "abort") == 0) {
        MPI_Abort(MPI_COMM_WORLD, ABORT_CODE);
    } else if (strcmp(fault, "kill") == 0) {
        (void)raise(SIGKILL);
    } else if (strcmp(fault, "error") == 0) {
        MPI_Send(NULL, 0, MPI_INT, NO_SUCH_RANK, 0, MPI_COMM_WORLD);
    } else if (strcmp(fault, "spawn") == 0) {
        MPI_Comm children;
        MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children, MPI_ERRCODES_IGNORE);
    }
    exit(0);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int sum = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    const char *text = getenv("COMMJOB_ATTEMPT");
    long attempt = text == NULL ? 0 : strtol(text, NULL, 0);
    for (int i = 1; i < argc; i++) {
        if (rank == CULPRIT && i - 1 == attempt) {
            fail(argv[i], argv[0]);
        }
    }
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank %d in attempt %ld: sum %d\n", rank, attempt, sum);
    MPI_Finalize();
    return 0;
}
