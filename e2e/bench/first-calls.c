// first-calls BYTES: prints the time of a job's first thousand allreduces over that of a later thousand.
#define _GNU_SOURCE
#include "library.h"
#include "method.h"

enum { CALLS = 1000, WARM_UP_MICROS = 3000000, LATER_SAMPLES = 5 };

// The slowest rank's time.
static double time_calls(const float *input, float *output, long count) {
    const double start = now_micros();
    for (int call = 0; call < CALLS; call++) {
        allreduce(input, output, count);
    }
    double micros = now_micros() - start;
    greatest(&micros, 1);
    return micros;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        (void)fputs("usage: first-calls BYTES\n", stderr);
        return EXIT_FAILURE;
    }
    int rank = 0;
    int ranks = 0;
    library_open(&rank, &ranks);
    const long count = clamp(strtol(argv[1], NULL, 10), sizeof(float), INT32_MAX) / (long)sizeof(float);
    float *buffers = library_allocate(2 * count * (long)sizeof(float), true);
    // The wait for the other ranks to start must not be timed.
    barrier();
    const double first = time_calls(buffers, buffers + count, count);
    for (double spent = first; spent < WARM_UP_MICROS;) {
        spent += time_calls(buffers, buffers + count, count);
    }
    double later[LATER_SAMPLES];
    for (int i = 0; i < LATER_SAMPLES; i++) {
        later[i] = time_calls(buffers, buffers + count, count);
    }
    if (rank == 0) {
        printf("%.3f\n", first / median(later, LATER_SAMPLES));
    }
    library_close();
    return EXIT_SUCCESS;
}
