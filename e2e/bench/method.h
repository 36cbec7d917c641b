// What the C programs share of the timing method in docs/performance.md. `commjob bench` has the same batches.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH_BYTES = 256 << 10, MAX_BATCH = 50, MAX_BATCH_WITH_GAP = 10, MAX_SAMPLES = 4096, CACHE_LINE = 64 };

// One line from the benchmark's driver: time this call for about so long, and report the median.
struct turn {
    char name[64];
    long bytes;
    double micros;
};

static inline long least(long a, long b) {
    return a < b ? a : b;
}

static inline long clamp(long value, long low, long high) {
    return value < low ? low : least(value, high);
}

static inline long batch_for(long bytes) {
    return clamp(BATCH_BYTES / bytes, 1, MAX_BATCH);
}

static inline double now_micros(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((double)now.tv_sec * 1e6) + ((double)now.tv_nsec / 1e3);
}

static inline void require(bool holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static inline void *allocate(long bytes) {
    void *memory = aligned_alloc(CACHE_LINE, (size_t)(bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE);
    require(memory != NULL, "aligned_alloc");
    return memory;
}

static inline int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static inline double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof(double), ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// Each rank has a named pipe, so that it sleeps while another library has its turn.
static inline FILE *open_turns(const char *folder, int rank) {
    char *path = NULL;
    require(asprintf(&path, "%s/%d", folder, rank) > 0, "asprintf");
    FILE *turns = fopen(path, "re");
    require(turns != NULL, path);
    free(path);
    if (rank == 0) {
        require(puts("{}") >= 0 && fflush(stdout) == 0, "stdout");
    }
    return turns;
}

// A line is NAME BYTES MILLISECONDS.
static inline bool next_turn(FILE *turns, struct turn *turn) {
    if (fgets(turn->name, sizeof turn->name, turns) == NULL) {
        return false;
    }
    char *rest = turn->name;
    strsep(&rest, " ");
    require(rest != NULL, turn->name);
    turn->bytes = clamp(strtol(rest, &rest, 10), sizeof(float), INT32_MAX);
    turn->micros = strtod(rest, NULL) * 1e3;
    return true;
}

static inline void report(double *micros, int samples, long wrong) {
    printf("{\"medianMicros\":%.4f,\"wrong\":%ld}\n", median(micros, samples), wrong);
    require(fflush(stdout) == 0, "stdout");
}
