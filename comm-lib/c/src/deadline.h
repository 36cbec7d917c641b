// Points in time on the monotonic clock.
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define NEVER INT64_MAX

static inline int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline int64_t deadline_in(int64_t timeout_ms) {
    return timeout_ms < 0 || timeout_ms > NEVER / 2 / NS_PER_MS ? NEVER : now_ns() + timeout_ms * NS_PER_MS;
}

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline struct timespec as_timespec(int64_t ns) {
    return ns < 0 ? (struct timespec){0} : (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}
