// Checks collectives, messages and a put, then prints the libcommjob that it has mapped. It uses only the API of 0.1.0.
#include <commjob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Ordinary buffers travel with the call up to 64 KiB, and slice by slice beyond that.
enum { SMALL_COUNT = 3, LARGE_COUNT = 100000, MAX_RANKS = 4, TAG = 7 };

static commjob_session session;
static commjob_comm world;
static int rank;
static int size;
static int32_t input[LARGE_COUNT];
static int32_t output[MAX_RANKS * LARGE_COUNT];

_Noreturn static void fail(const char *what, const char *why) {
    (void)fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

static void check(int code) {
    if (code != COMMJOB_OK) {
        fail("A call failed", commjob_error_message());
    }
}

static void expect(const char *call, const int32_t *values, int count, int first, int step) {
    for (int i = 0; i < count; i++) {
        if (values[i] != first + step * i) {
            fail(call, "an element is wrong");
        }
    }
}

static void collectives(int count) {
    void *arena = NULL;
    check(commjob_alloc(session, count * sizeof(int32_t), &arena));
    check(commjob_allreduce(world, input, arena, count, COMMJOB_INT32, COMMJOB_SUM, NULL));
    expect("allreduce", arena, count, size * (size - 1) / 2, size);
    check(commjob_free(arena));

    commjob_request request;
    memcpy(output, input, sizeof input);
    check(commjob_broadcast(world, output, count, COMMJOB_INT32, 1, &request));
    check(commjob_wait(request, COMMJOB_FOREVER, NULL));
    check(commjob_request_free(request));
    expect("broadcast", output, count, 1, 1);

    memset(output, -1, sizeof output);
    check(commjob_allgather(world, input, output, count, COMMJOB_INT32, NULL));
    for (int other = 0; other < size; other++) {
        expect("allgather", output + (size_t)other * count, count, other, 1);
    }
}

static void messages(int count) {
    int previous = (rank + size - 1) % size;
    commjob_request send;
    commjob_status status;
    memset(output, -1, sizeof output);
    check(commjob_send(world, input, count, COMMJOB_INT32, (rank + 1) % size, TAG, &send));
    check(commjob_receive(world, output, count, COMMJOB_INT32, COMMJOB_ANY_SOURCE, TAG, &status, NULL));
    check(commjob_wait(send, COMMJOB_FOREVER, NULL));
    check(commjob_request_free(send));
    expect("receive", output, count, previous, 1);
    if (status.source != previous || status.tag != TAG || status.count != count) {
        fail("receive", "the status is wrong");
    }
}

static void put(int count) {
    void *table = NULL;
    int64_t handle = 0;
    int64_t handles[MAX_RANKS];
    commjob_remote next;
    check(commjob_alloc(session, (count + 1) * sizeof(int32_t), &table));
    check(commjob_expose(world, table, count + 1, COMMJOB_INT32, &handle));
    check(commjob_allgather(world, &handle, handles, 1, COMMJOB_INT64, NULL));
    check(commjob_attach(world, handles[(rank + 1) % size], &next));
    check(commjob_put(next, input, count, COMMJOB_INT32, 1, NULL));
    check(commjob_detach(next));
    check(commjob_barrier(world, NULL));
    expect("put", table, 1, 0, 0);
    expect("put", (int32_t *)table + 1, count, (rank + size - 1) % size, 1);
    check(commjob_revoke(world, handle, NULL));
    check(commjob_free(table));
}

static const char *mapped_library(void) {
    static char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    if (maps == NULL) {
        fail("/proc/self/maps", "it cannot be read");
    }
    const char *path = "no shared library\n";
    while (fgets(line, sizeof line, maps) != NULL) {
        if (strstr(line, "/libcommjob.so") != NULL) {
            path = strchr(line, '/');
            break;
        }
    }
    (void)fclose(maps);
    return path;
}

int main(void) {
    check(commjob_open(&session));
    check(commjob_world(session, &world));
    check(commjob_comm_rank(world, &rank));
    check(commjob_comm_size(world, &size));
    if (size < 2 || size > MAX_RANKS) {
        fail("The job", "it needs 2 to 4 ranks");
    }
    for (int i = 0; i < LARGE_COUNT; i++) {
        input[i] = i + rank;
    }
    const int counts[] = {SMALL_COUNT, LARGE_COUNT};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        collectives(counts[i]);
        messages(counts[i]);
        put(counts[i]);
    }
    check(commjob_barrier(world, NULL));
    check(commjob_close(session));
    printf("rank %d passed with %s", rank, mapped_library());
    return 0;
}
