// Each rank integrates a share of 4 / (1 + x^2), and an allreduce adds the shares up to pi.
//
//   cc examples/c/pi.c -o pi $(PKG_CONFIG_PATH=dist/inject/lib/pkgconfig pkg-config --cflags --libs commjob)
//   commjob run --pods 2 --ranks-per-pod 2 -- ./pi
#include <commjob.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 1000000 };

static void check(int result) {
    if (result != COMMJOB_OK) {
        (void)fprintf(stderr, "pi: %s\n", commjob_error_message());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    commjob_session session;
    commjob_comm world;
    const commjob_job *job = NULL;
    check(commjob_open(&session));
    check(commjob_describe(session, &job));
    check(commjob_world(session, &world));

    double area = 0;
    for (int step = job->rank; step < STEPS; step += job->size) {
        double x = (step + 0.5) / STEPS;
        area += 4 / (1 + x * x) / STEPS;
    }
    check(commjob_allreduce(world, &area, &area, 1, COMMJOB_FLOAT64, COMMJOB_SUM, NULL));
    printf("rank %d of %d: pi is %.10f\n", job->rank, job->size, area);

    check(commjob_close(session));
    return EXIT_SUCCESS;
}
