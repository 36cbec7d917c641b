// With -DLIBRARY, an MPI of an ABI of its own, such as a serial program's stand-in. Otherwise a program that calls it.
#include <stdio.h>

// NOLINTBEGIN(misc-use-internal-linkage)
int MPI_Init(void *argc, void *argv);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l);
int MPI_Finalize(void);

#ifdef LIBRARY
int MPI_Init(void *argc, void *argv) {
    return argc == argv ? 1 : 0;
}

int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l) {
    long all[] = {a, b, c, d, e, f, g, h, i, j, k, l};
    int in_place = 0;
    for (long position = 0; position < 12; position++) {
        in_place += all[position] == (position + 1) << 40;
    }
    return in_place;
}

int MPI_Finalize(void) {
    return 3;
}
#else
#define N(position) ((long)(position) << 40)

int main(void) {
    if (MPI_Init(NULL, NULL) == 1 &&
        MPI_Sendrecv(N(1), N(2), N(3), N(4), N(5), N(6), N(7), N(8), N(9), N(10), N(11), N(12)) == 12 &&
        MPI_Finalize() == 3) {
        return puts("every argument arrived") < 0;
    }
    return 1;
}
#endif
// NOLINTEND(misc-use-internal-linkage)
