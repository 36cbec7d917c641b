#include "base/reduction.h"

#include <stdint.h>
#include <string.h>
#include <xmmintrin.h>

#define CHUNK 256

// Round to nearest, keep subnormal numbers and trap nothing, as Java does. The low bits are flags, not settings.
#define DEFAULT_MXCSR 0x1F80U
#define MXCSR_FLAGS 0x3FU

// Each macro below stands for one function per type, which C has no other way to write.
// NOLINTBEGIN(bugprone-macro-parentheses,readability-function-cognitive-complexity,bugprone-signed-char-misuse,cert-str34-c)
#define CASE(op, sum, LOAD, expression)                                                                                \
    case op:                                                                                                           \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const sum a = sums[i];                                                                                     \
            const sum b = LOAD(input[i]);                                                                              \
            sums[i] = (sum)(expression);                                                                               \
        }                                                                                                              \
        break

// As in Java's Math.min and Math.max, NaN wins and -0 is less than 0.
#define FLOAT_CASES(sum, LOAD)                                                                                         \
    CASE(COMMJOB_SUM, sum, LOAD, a + b);                                                                               \
    CASE(COMMJOB_PRODUCT, sum, LOAD, (a * b));                                                                         \
    CASE(COMMJOB_MIN, sum, LOAD, __builtin_isnan(a) || a < b || (a == b && __builtin_signbit(a)) ? a : b);             \
    CASE(COMMJOB_MAX, sum, LOAD, __builtin_isnan(a) || a > b || (a == b && !__builtin_signbit(a)) ? a : b)

// Unsigned arithmetic wraps on overflow.
#define INTEGER_CASES(sum, LOAD)                                                                                       \
    CASE(COMMJOB_SUM, sum, LOAD, (uint64_t)a + (uint64_t)b);                                                           \
    CASE(COMMJOB_PRODUCT, sum, LOAD, (uint64_t)a *(uint64_t)b);                                                        \
    CASE(COMMJOB_MIN, sum, LOAD, a < b ? a : b);                                                                       \
    CASE(COMMJOB_MAX, sum, LOAD, a > b ? a : b);                                                                       \
    CASE(COMMJOB_AND, sum, LOAD, (a & b));                                                                             \
    CASE(COMMJOB_OR, sum, LOAD, a | b);                                                                                \
    CASE(COMMJOB_XOR, sum, LOAD, a ^ b)

// Reduces up to a chunk of elements, from a byte offset on.
#define KERNEL(name, element, sum, CASES, LOAD, STORE)                                                                 \
    static void name(const struct reduction *reduction, size_t offset, size_t count) {                                 \
        sum sums[CHUNK];                                                                                               \
        element results[CHUNK];                                                                                        \
        const element *input = (const element *)(reduction->first_input + offset);                                     \
        for (size_t i = 0; i < count; i++) {                                                                           \
            sums[i] = LOAD(input[i]);                                                                                  \
        }                                                                                                              \
        for (int rank = 1; rank < reduction->ranks; rank++) {                                                          \
            input = (const element *)((const char *)input + reduction->stride);                                        \
            switch (reduction->op == COMMJOB_AVG ? COMMJOB_SUM : reduction->op) {                                      \
                CASES(sum, LOAD);                                                                                      \
            default:                                                                                                   \
                break;                                                                                                 \
            }                                                                                                          \
        }                                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                                           \
            results[i] = (element)STORE(sums[i]);                                                                      \
        }                                                                                                              \
        for (size_t i = 0; reduction->op == COMMJOB_AVG && i < count; i++) {                                           \
            const sum average = (sum)(LOAD(results[i]) / (sum)reduction->ranks);                                       \
            results[i] = (element)STORE(average);                                                                      \
        }                                                                                                              \
        memcpy(reduction->output + offset, results, count * sizeof *results);                                          \
    }

#define SAME(value) (value)
#define TRUTH(value) ((value) != 0)
#define WIDEN(value) ((float)(value))
#define CANONICAL(value) (__builtin_isnan(value) ? __builtin_nanf("") : (value))

static float from_bfloat16(uint16_t half) {
    uint32_t bits = (uint32_t)half << 16;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// To nearest even.
static uint16_t to_bfloat16(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &(float){CANONICAL(value)}, sizeof bits);
    return (uint16_t)((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

KERNEL(reduce_int8, int8_t, int8_t, INTEGER_CASES, SAME, SAME)
KERNEL(reduce_uint8, uint8_t, uint8_t, INTEGER_CASES, SAME, SAME)
KERNEL(reduce_int16, int16_t, int16_t, INTEGER_CASES, SAME, SAME)
KERNEL(reduce_int32, int32_t, int32_t, INTEGER_CASES, SAME, SAME)
KERNEL(reduce_int64, int64_t, int64_t, INTEGER_CASES, SAME, SAME)
KERNEL(reduce_bool, uint8_t, uint8_t, INTEGER_CASES, TRUTH, SAME)
KERNEL(reduce_float16, _Float16, float, FLOAT_CASES, WIDEN, CANONICAL)
KERNEL(reduce_bfloat16, uint16_t, float, FLOAT_CASES, from_bfloat16, to_bfloat16)
KERNEL(reduce_float32, float, float, FLOAT_CASES, SAME, CANONICAL)
KERNEL(reduce_float64, double, double, FLOAT_CASES, SAME, CANONICAL)
#define AVX2 __attribute__((target("avx2")))
AVX2 KERNEL(reduce_float32_avx2, float, float, FLOAT_CASES, SAME, CANONICAL)
AVX2 KERNEL(reduce_float64_avx2, double, double, FLOAT_CASES, SAME, CANONICAL)
    // NOLINTEND(bugprone-macro-parentheses,readability-function-cognitive-complexity,bugprone-signed-char-misuse,cert-str34-c)

    typedef void kernel(const struct reduction *reduction, size_t offset, size_t count);

static kernel *const KERNELS[] = {[COMMJOB_INT8] = reduce_int8,       [COMMJOB_UINT8] = reduce_uint8,
                                  [COMMJOB_INT16] = reduce_int16,     [COMMJOB_INT32] = reduce_int32,
                                  [COMMJOB_INT64] = reduce_int64,     [COMMJOB_BOOL] = reduce_bool,
                                  [COMMJOB_FLOAT16] = reduce_float16, [COMMJOB_BFLOAT16] = reduce_bfloat16,
                                  [COMMJOB_FLOAT32] = reduce_float32, [COMMJOB_FLOAT64] = reduce_float64};

static bool is_half(commjob_type type) {
    return type == COMMJOB_FLOAT16 || type == COMMJOB_BFLOAT16;
}

static bool is_float(commjob_type type) {
    return is_half(type) || type == COMMJOB_FLOAT32 || type == COMMJOB_FLOAT64;
}

bool reduction_is_supported(commjob_type type, commjob_op op) {
    switch (op) {
    case COMMJOB_SUM:
    case COMMJOB_PRODUCT:
        return type != COMMJOB_BOOL;
    case COMMJOB_MIN:
    case COMMJOB_MAX:
        return true;
    case COMMJOB_AVG:
        return is_float(type) && !is_half(type);
    case COMMJOB_AND:
    case COMMJOB_OR:
    case COMMJOB_XOR:
        return !is_float(type);
    }
    return false;
}

bool reduction_is_vectorized(commjob_type type, commjob_op op) {
    return !is_half(type) && !(is_float(type) && (op == COMMJOB_MIN || op == COMMJOB_MAX));
}

static kernel *kernel_for(commjob_type type) {
    if (is_float(type) && !is_half(type) && __builtin_cpu_supports("avx2")) {
        return type == COMMJOB_FLOAT32 ? reduce_float32_avx2 : reduce_float64_avx2;
    }
    return KERNELS[type];
}

// The app may have changed how this thread rounds, as -ffast-math and torch.set_flush_denormal() do.
static unsigned use_default_rounding(void) {
    unsigned mxcsr = _mm_getcsr();
    if ((mxcsr & ~MXCSR_FLAGS) != DEFAULT_MXCSR) {
        _mm_setcsr(DEFAULT_MXCSR);
    }
    return mxcsr;
}

static void restore_rounding(unsigned mxcsr) {
    if ((mxcsr & ~MXCSR_FLAGS) != DEFAULT_MXCSR) {
        _mm_setcsr(mxcsr);
    }
}

void reduction_run(const struct reduction *reduction) {
    unsigned mxcsr = use_default_rounding();
    size_t width = commjob_type_size(reduction->type);
    kernel *reduce = kernel_for(reduction->type);
    for (size_t offset = 0; offset < reduction->bytes; offset += CHUNK * width) {
        size_t left = (reduction->bytes - offset) / width;
        reduce(reduction, offset, left < CHUNK ? left : CHUNK);
    }
    restore_rounding(mxcsr);
}

bool reduction_can_add(commjob_type type, commjob_op op, const void *input) {
    return (type == COMMJOB_FLOAT32 || type == COMMJOB_FLOAT64) && (op == COMMJOB_SUM || op == COMMJOB_AVG) &&
           (uintptr_t)input % commjob_type_size(type) == 0 && __builtin_cpu_supports("avx2");
}

AVX2 static void add_float32(float *restrict sums, const float *restrict input, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float sum = sums[i] + input[i];
        sums[i] = CANONICAL(sum);
    }
}

AVX2 static void add_float64(double *restrict sums, const double *restrict input, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double sum = sums[i] + input[i];
        sums[i] = CANONICAL(sum);
    }
}

void reduction_add(commjob_type type, void *sums, const void *input, size_t bytes) {
    unsigned mxcsr = use_default_rounding();
    if (type == COMMJOB_FLOAT32) {
        add_float32(sums, input, bytes / sizeof(float));
    } else {
        add_float64(sums, input, bytes / sizeof(double));
    }
    restore_rounding(mxcsr);
}
