// Times collectives on float32. Linked with either library, it times CommJob and MPI by the one method that
// docs/performance.md gives.
//
//   collectives arena|malloc GAP_MS TURNS_FOLDER
//
// Rank 0 prints one JSON object when it is ready, and one after each turn.
#define _GNU_SOURCE
#include "library.h"
#include "method.h"

#include <unistd.h>

enum { PERIOD = 8191, RANK_STRIDE = 2503, EXACT_UP_TO = 1 << 24, OVERLAP_SLEEP_MICROS = 500000 };

enum { BUFFERS_ARGUMENT = 1, GAP_ARGUMENT, TURNS_ARGUMENT, ARGUMENTS };

enum collective { ALLREDUCE, OVERLAP, BROADCAST, ALLGATHER, REDUCESCATTER, ALLTOALL, COLLECTIVES };
static const char *const NAMES[COLLECTIVES] = {"allreduce", "overlap",       "broadcast",
                                               "allgather", "reducescatter", "alltoall"};

// One size of one collective at this rank. Counts are in elements; each call of a batch has a slot of its own.
struct measurement {
    enum collective collective;
    long bytes, batch;
    long total, block, input_count, output_count, output_at, slot;
    float *memory;
    long calls_made, wrong;
};

static int rank;
static int ranks;
static bool in_arena;
static double gap_micros;
static float inputs[PERIOD];
static float sums[PERIOD];

static long start_of(long of_rank) {
    return of_rank * RANK_STRIDE;
}

static long whole_cache_lines(long count) {
    const long per_line = CACHE_LINE / sizeof(float);
    return (count + per_line - 1) / per_line * per_line;
}

// Whole numbers small enough for their sum to be exact in any order.
static void make_patterns(void) {
    for (uint64_t i = 0; i < PERIOD; i++) {
        inputs[i] = (float)((i * i * UINT64_C(2654435761)) % (uint64_t)(EXACT_UP_TO / ranks));
    }
    for (long i = 0; i < PERIOD; i++) {
        for (long from = 0; from < ranks; from++) {
            sums[i] += inputs[(i + start_of(from)) % PERIOD];
        }
    }
}

static void fill(float *target, long count, long start) {
    for (long at = 0, length = 0; at < count; at += length) {
        const long from = (start + at) % PERIOD;
        length = least(PERIOD - from, count - at);
        memcpy(target + at, inputs + from, (size_t)length * sizeof(float));
    }
}

static long count_wrong(const float *actual, long count, const float *pattern, long start) {
    long wrong = 0;
    for (long at = 0, length = 0; at < count; at += length) {
        const long from = (start + at) % PERIOD;
        length = least(PERIOD - from, count - at);
        if (memcmp((const void *)(actual + at), (const void *)(pattern + from), (size_t)length * sizeof(float)) != 0) {
            for (long i = 0; i < length; i++) {
                wrong += actual[at + i] != pattern[from + i];
            }
        }
    }
    return wrong;
}

static double sleep_beside_allreduce(const float *input, float *output, long count) {
    start_allreduce(input, output, count);
    const double asleep_at = now_micros();
    usleep(OVERLAP_SLEEP_MICROS);
    const double slept = now_micros() - asleep_at;
    finish_allreduce();
    return slept;
}

// Keeps the core busy for the gap, as a program that computes does, and returns how long that took.
static double compute(void) {
    const double start = now_micros();
    double micros = 0;
    while (micros < gap_micros) {
        micros = now_micros() - start;
    }
    return micros;
}

// Returns the microseconds that do not count.
static double call(const struct measurement *m, float *input, float *output) {
    const double computed = gap_micros > 0 ? compute() : 0;
    switch (m->collective) {
    case ALLREDUCE:
        allreduce(input, output, m->total);
        break;
    case OVERLAP:
        return computed + sleep_beside_allreduce(input, output, m->total);
    case BROADCAST:
        broadcast(rank == 0 ? input : output, m->total);
        break;
    case ALLGATHER:
        allgather(input, output, m->block);
        break;
    case REDUCESCATTER:
        reduce_scatter(input, output, m->block);
        break;
    default:
        alltoall(input, output, m->block);
    }
    return computed;
}

static long check(const struct measurement *m, const float *output, long number) {
    switch (m->collective) {
    case ALLREDUCE:
    case OVERLAP:
        return count_wrong(output, m->total, sums, number);
    case BROADCAST:
        return count_wrong(output, m->output_count, inputs, number);
    case REDUCESCATTER:
        return count_wrong(output, m->block, sums, number + (rank * m->block));
    default: {
        const long offset = m->collective == ALLTOALL ? rank * m->block : 0;
        long wrong = 0;
        for (long from = 0; from < ranks; from++) {
            wrong += count_wrong(output + (from * m->block), m->block, inputs, start_of(from) + offset + number);
        }
        return wrong;
    }
    }
}

// Returns this rank's microseconds for each call.
static double run_round(struct measurement *m, long calls) {
    for (long i = 0; i < calls; i++) {
        fill(m->memory + (i * m->slot), m->input_count, start_of(rank) + m->calls_made + i);
    }
    barrier();
    double start = now_micros();
    for (long i = 0; i < calls; i++) {
        start += call(m, m->memory + (i * m->slot), m->memory + (i * m->slot) + m->output_at);
    }
    const double micros = now_micros() - start;
    barrier();
    for (long i = 0; i < calls; i++) {
        m->wrong += check(m, m->memory + (i * m->slot) + m->output_at, m->calls_made + i);
    }
    m->calls_made += calls;
    return micros / (double)calls;
}

static struct measurement prepare(enum collective collective, long bytes) {
    struct measurement m = {.collective = collective, .bytes = bytes, .total = bytes / (long)sizeof(float)};
    m.block = m.total < ranks ? 1 : m.total / ranks;
    if (collective == ALLGATHER || collective == REDUCESCATTER || collective == ALLTOALL) {
        m.total = m.block * ranks;
    }
    m.input_count = collective == ALLGATHER ? m.block : m.total;
    m.output_count = collective == REDUCESCATTER ? m.block : m.total;
    if (collective == BROADCAST) {
        *(rank == 0 ? &m.output_count : &m.input_count) = 0;
    }
    m.output_at = whole_cache_lines(m.input_count);
    m.slot = m.output_at + whole_cache_lines(m.output_count);
    m.batch = collective == OVERLAP ? 1 : least(batch_for(bytes), gap_micros > 0 ? MAX_BATCH_WITH_GAP : MAX_BATCH);
    m.memory = library_allocate(m.batch * m.slot * (long)sizeof(float), in_arena);
    return m;
}

static bool any_rank_is_before(double micros) {
    double left = micros - now_micros();
    greatest(&left, 1);
    return left > 0;
}

static void take_turn(struct measurement *m, double duration_micros) {
    static double micros[MAX_SAMPLES];
    int samples = 0;
    const double end_at = now_micros() + duration_micros;
    do {
        micros[samples++] = run_round(m, m->batch);
    } while (samples < MAX_SAMPLES && any_rank_is_before(end_at));
    greatest(micros, samples);
    double anywhere = (double)m->wrong;
    greatest(&anywhere, 1);
    if (rank == 0) {
        report(micros, samples, (long)anywhere);
    }
}

static enum collective named(const char *name) {
    for (int collective = 0; collective < COLLECTIVES; collective++) {
        if (strcmp(name, NAMES[collective]) == 0) {
            return (enum collective)collective;
        }
    }
    (void)fprintf(stderr, "collectives: cannot time \"%s\"\n", name);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    if (argc != ARGUMENTS) {
        (void)fputs("usage: collectives arena|malloc GAP_MS TURNS_FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    library_open(&rank, &ranks);
    in_arena = strcmp(argv[BUFFERS_ARGUMENT], "arena") == 0;
    gap_micros = strtod(argv[GAP_ARGUMENT], NULL) * 1e3;
    make_patterns();
    barrier();
    FILE *turns = open_turns(argv[TURNS_ARGUMENT], rank);
    struct measurement m = prepare(ALLREDUCE, sizeof(float));
    long wrong = 0;
    for (struct turn turn; next_turn(turns, &turn); wrong += m.wrong) {
        if (named(turn.name) != m.collective || turn.bytes != m.bytes) {
            library_free(m.memory, in_arena);
            m = prepare(named(turn.name), turn.bytes);
        }
        take_turn(&m, turn.micros);
    }
    (void)fclose(turns);
    library_free(m.memory, in_arena);
    library_close();
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
