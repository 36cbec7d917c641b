// What the C programs share of the timing method in docs/performance.md. `commjob bench` has the same figures.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BATCH_BYTES = 256 << 10,
    MAX_BATCH = 50,
    MIN_ROUNDS = 10,
    TRAFFIC_BYTES = 256 << 20,
    MIN_ITERATIONS = 7,
    MAX_ITERATIONS = 2000,
    TIMED_MICROS = 500000,
    FIRST_WARM_UP_FACTOR = 4,
    CACHE_LINE = 64,
    MAX_BATCH_WITH_GAP = 10,
};

static inline long least(long a, long b) {
    return a < b ? a : b;
}

static inline long clamp(long value, long low, long high) {
    return value < low ? low : least(value, high);
}

static inline long iterations_for(long bytes) {
    return clamp(TRAFFIC_BYTES / bytes, MIN_ITERATIONS, MAX_ITERATIONS);
}

static inline long batch_for(long bytes) {
    return clamp(least(BATCH_BYTES / bytes, iterations_for(bytes) / MIN_ROUNDS), 1, MAX_BATCH);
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

static inline void report(const char *name, long bytes, double *micros, int rounds, long wrong) {
    printf("{\"collective\":\"%s\",\"bytes\":%ld,\"medianMicros\":%.4f,\"wrong\":%ld}\n", name, bytes,
           median(micros, rounds), wrong);
}
