#include "datatypes.h"

#include <stdatomic.h>

#include "abi.h"

enum { MAX_NESTING = 8 };

enum category { SIGNED, UNSIGNED, REAL, COMPLEX, BOOLEAN, RAW_BYTE, TEXT };

// The most common come first. Sizes are asked of the MPI, since Fortran's depend on how it was built.
static const struct {
    struct predefined handle;
    enum category category;
} TYPES[] = {
    {{"ompi_mpi_double", 0x4c00080b, 0x214}, REAL},
    {{"ompi_mpi_int", 0x4c000405, 0x209}, SIGNED},
    {{"ompi_mpi_float", 0x4c00040a, 0x210}, REAL},
    {{"ompi_mpi_byte", 0x4c00010d, 0x247}, RAW_BYTE},
    {{"ompi_mpi_char", 0x4c000101, 0x243}, TEXT},
    {{"ompi_mpi_dblprec", 0x4c00081f, 0x21c}, REAL},
    {{"ompi_mpi_integer", 0x4c00041b, 0x219}, SIGNED},
    {{"ompi_mpi_real", 0x4c00041c, 0x21a}, REAL},
    {{"ompi_mpi_long", 0x4c000807, 0x20a}, SIGNED},
    {{"ompi_mpi_long_long_int", 0x4c000809, 0x20b}, SIGNED},
    {{"ompi_mpi_short", 0x4c000203, 0x208}, SIGNED},
    {{"ompi_mpi_signed_char", 0x4c000118, 0x244}, SIGNED},
    {{"ompi_mpi_int8_t", 0x4c000137, 0x240}, SIGNED},
    {{"ompi_mpi_int16_t", 0x4c000238, 0x248}, SIGNED},
    {{"ompi_mpi_int32_t", 0x4c000439, 0x250}, SIGNED},
    {{"ompi_mpi_int64_t", 0x4c00083a, 0x258}, SIGNED},
    {{"ompi_mpi_integer1", 0x4c00012d, 0x2c1}, SIGNED},
    {{"ompi_mpi_integer2", 0x4c00022f, 0x2c9}, SIGNED},
    {{"ompi_mpi_integer4", 0x4c000430, 0x2d1}, SIGNED},
    {{"ompi_mpi_integer8", 0x4c000831, 0x2d9}, SIGNED},
    {{"ompi_mpi_unsigned_char", 0x4c000102, 0x245}, UNSIGNED},
    {{"ompi_mpi_unsigned_short", 0x4c000204, 0x20c}, UNSIGNED},
    {{"ompi_mpi_unsigned", 0x4c000406, 0x20d}, UNSIGNED},
    {{"ompi_mpi_unsigned_long", 0x4c000808, 0x20e}, UNSIGNED},
    {{"ompi_mpi_unsigned_long_long", 0x4c000819, 0x20f}, UNSIGNED},
    {{"ompi_mpi_uint8_t", 0x4c00013b, 0x241}, UNSIGNED},
    {{"ompi_mpi_uint16_t", 0x4c00023c, 0x249}, UNSIGNED},
    {{"ompi_mpi_uint32_t", 0x4c00043d, 0x251}, UNSIGNED},
    {{"ompi_mpi_uint64_t", 0x4c00083e, 0x259}, UNSIGNED},
    {{"ompi_mpi_real4", 0x4c000427, 0x2d2}, REAL},
    {{"ompi_mpi_real8", 0x4c000829, 0x2da}, REAL},
    {{"ompi_mpi_c_float_complex", 0x4c000840, 0x212}, COMPLEX},
    {{"ompi_mpi_c_double_complex", 0x4c001041, 0x216}, COMPLEX},
    {{"ompi_mpi_cxx_cplex", 0x4c000834, 0x213}, COMPLEX},
    {{"ompi_mpi_cxx_dblcplex", 0x4c001035, 0x217}, COMPLEX},
    {{"ompi_mpi_cplex", 0x4c00081e, 0x21b}, COMPLEX},
    {{"ompi_mpi_dblcplex", 0x4c001022, 0x21d}, COMPLEX},
    {{"ompi_mpi_complex8", 0x4c000828, 0x2db}, COMPLEX},
    {{"ompi_mpi_complex16", 0x4c00102a, 0x2e3}, COMPLEX},
    {{"ompi_mpi_c_bool", 0x4c00013f, 0x238}, BOOLEAN},
    {{"ompi_mpi_cxx_bool", 0x4c000133, 0x239}, BOOLEAN},
};

#define NUMBERS (1U << SIGNED | 1U << UNSIGNED | 1U << REAL)
#define BITS (1U << SIGNED | 1U << UNSIGNED | 1U << RAW_BYTE)

static const struct {
    struct predefined handle;
    commjob_op op;
    unsigned categories;
} OPERATIONS[] = {
    {{"ompi_mpi_op_sum", 0x58000003, 0x21}, COMMJOB_SUM, NUMBERS | 1U << COMPLEX},
    {{"ompi_mpi_op_max", 0x58000001, 0x23}, COMMJOB_MAX, NUMBERS},
    {{"ompi_mpi_op_min", 0x58000002, 0x22}, COMMJOB_MIN, NUMBERS},
    {{"ompi_mpi_op_prod", 0x58000004, 0x24}, COMMJOB_PRODUCT, NUMBERS},
    {{"ompi_mpi_op_band", 0x58000006, 0x28}, COMMJOB_AND, BITS},
    {{"ompi_mpi_op_bor", 0x58000008, 0x29}, COMMJOB_OR, BITS},
    {{"ompi_mpi_op_bxor", 0x5800000a, 0x2a}, COMMJOB_XOR, BITS},
    {{"ompi_mpi_op_land", 0x58000005, 0x30}, COMMJOB_AND, 1U << BOOLEAN},
    {{"ompi_mpi_op_lor", 0x58000007, 0x31}, COMMJOB_OR, 1U << BOOLEAN},
    {{"ompi_mpi_op_lxor", 0x58000009, 0x32}, COMMJOB_XOR, 1U << BOOLEAN},
};

enum { TYPE_COUNT = sizeof TYPES / sizeof *TYPES, OPERATION_COUNT = sizeof OPERATIONS / sizeof *OPERATIONS };

static word type_handles[TYPE_COUNT];
static word operation_handles[OPERATION_COUNT];

// Filled on first use, since asking about a type that the MPI was built without is an error.
static _Atomic int64_t type_sizes[TYPE_COUNT];

void datatypes_init(void) {
    for (int i = 0; i < TYPE_COUNT; i++) {
        type_handles[i] = abi_resolve(TYPES[i].handle);
    }
    for (int i = 0; i < OPERATION_COUNT; i++) {
        operation_handles[i] = abi_resolve(OPERATIONS[i].handle);
    }
}

static int index_of(word handle, const word *handles, int count) {
    for (int i = 0; i < count && handle != 0; i++) {
        if (handles[i] == handle) {
            return i;
        }
    }
    return -1;
}

int64_t datatype_size(word type) {
    int index = index_of(type, type_handles, TYPE_COUNT);
    int64_t size = index < 0 ? 0 : type_sizes[index];
    if (size > 0) {
        return size;
    }
    if (type == 0 || type == abi.datatype_null || pmpi.Type_size_x(type, &size) != ABI_SUCCESS) {
        return -1;
    }
    if (index >= 0) {
        type_sizes[index] = size;
    }
    return size;
}

// MPICH refuses the older functions for a type that was made with large counts.
static int combiner_of(word type) {
    int combiner = -1;
    if (pmpi.Type_get_envelope_c != NULL) {
        pmpi.Type_get_envelope_c(type, &(int64_t){0}, &(int64_t){0}, &(int64_t){0}, &(int64_t){0}, &combiner);
    } else {
        pmpi.Type_get_envelope(type, &(int){0}, &(int){0}, &(int){0}, &combiner);
    }
    return combiner;
}

// The type that a duplicate or a contiguous type was made of, or 0.
static word element_of(word type) {
    word element = 0;
    if (pmpi.Type_get_envelope_c != NULL) {
        pmpi.Type_get_contents_c(type, 1, 1, 1, 1, &(int){0}, &(word){0}, &(int64_t){0}, &element);
    } else {
        pmpi.Type_get_contents(type, 1, 1, 1, &(int){0}, &(word){0}, &element);
    }
    return element;
}

// Equal size and extent are not enough for a derived type, which may list its parts in any order.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
static bool is_dense(word type, int depth) {
    int combiner = combiner_of(type);
    if (combiner == abi.combiner_named) {
        int64_t extent = 0;
        pmpi.Type_get_extent_x(type, &(int64_t){0}, &extent);
        return extent == datatype_size(type);
    }
    bool repeats = combiner == abi.combiner_dup || combiner == abi.combiner_contiguous;
    word element = repeats && depth < MAX_NESTING ? element_of(type) : 0;
    if (element == 0) {
        return false;
    }
    bool dense = is_dense(element, depth + 1);
    if (combiner_of(element) != abi.combiner_named) {
        pmpi.Type_free(&element);
    }
    return dense;
}

bool datatype_is_dense(word type) {
    return index_of(type, type_handles, TYPE_COUNT) >= 0 || is_dense(type, 0);
}

// Only a comparison tells unsigned integers from signed ones.
static bool integer_type(int64_t size, bool is_signed, commjob_op op, commjob_type *element) {
    switch (size) {
    case 1:
        *element = is_signed ? COMMJOB_INT8 : COMMJOB_UINT8;
        return true;
    case 2:
        *element = COMMJOB_INT16;
        break;
    case 4:
        *element = COMMJOB_INT32;
        break;
    case 8:
        *element = COMMJOB_INT64;
        break;
    default:
        return false;
    }
    return is_signed || (op != COMMJOB_MIN && op != COMMJOB_MAX);
}

bool datatype_reduction(word type, word op, commjob_type *element, commjob_op *reduction) {
    int type_index = index_of(type, type_handles, TYPE_COUNT);
    int op_index = index_of(op, operation_handles, OPERATION_COUNT);
    if (type_index < 0 || op_index < 0 || (OPERATIONS[op_index].categories & 1U << TYPES[type_index].category) == 0) {
        return false;
    }
    *reduction = OPERATIONS[op_index].op;
    enum category category = TYPES[type_index].category;
    // A sum of complex numbers is a sum of their parts.
    int64_t size = datatype_size(type) / (category == COMPLEX ? 2 : 1);
    if (category == REAL || category == COMPLEX) {
        *element = size == sizeof(float) ? COMMJOB_FLOAT32 : COMMJOB_FLOAT64;
        return size == sizeof(float) || size == sizeof(double);
    }
    if (category == BOOLEAN) {
        *element = COMMJOB_BOOL;
        return size == 1;
    }
    return integer_type(size, category == SIGNED, *reduction, element);
}
