#include "abi.h"

#include <pthread.h>
#include <string.h>

#include "symbols.h"

// The top two bits of one of MPICH's handles say how its object was allocated.
enum { MPICH_KIND_SHIFT = 30, MPICH_KIND_BUILTIN = 1 };

struct abi abi;
struct pmpi pmpi;
static word open_mpi_empty_request;

// clang-format off
static const struct abi CONSTANTS[] = {
    [ABI_OPEN_MPI] = {.in_place = 1, .status_ignore = 0, .any_source = -1, .proc_null = -2, .root = -4,
                      .error_other = 16, .combiner_named = 0, .combiner_dup = 1, .combiner_contiguous = 2},
    [ABI_MPICH]    = {.in_place = (word)-1, .status_ignore = 1, .any_source = -2, .proc_null = -1, .root = -3,
                      .error_other = 15, .combiner_named = 1, .combiner_dup = 2, .combiner_contiguous = 3},
    [ABI_STANDARD] = {.in_place = 1, .status_ignore = 0, .any_source = -1, .proc_null = -3, .root = -4,
                      .error_other = 16, .combiner_named = 101, .combiner_dup = 102, .combiner_contiguous = 103},
};
// clang-format on

word abi_resolve(struct predefined handle) {
    if (abi.family == ABI_OPEN_MPI) {
        return (word)symbols_find_variable(handle.open_mpi);
    }
    return abi.family == ABI_MPICH ? handle.mpich : handle.standard;
}

bool abi_request_is_empty(word request) {
    return abi.family == ABI_MPICH ? request >> MPICH_KIND_SHIFT == MPICH_KIND_BUILTIN
                                   : request == open_mpi_empty_request;
}

static bool defines(const char *file, const char *symbol) {
    return strcmp(symbols_file_of(symbols_find(symbol)), file) == 0;
}

// The mark of an ABI must be in the file that has the functions: a translation layer has another ABI than its MPI.
static bool find_family(enum abi_family *family) {
    const char *file = symbols_file_of(symbols_find("PMPI_Init"));
    if (*file == '\0') {
        return false;
    }
    int major = 0;
    if (defines(file, "PMPI_Abi_get_version")) {
        ((int (*)(int *, int *))symbols_find("PMPI_Abi_get_version"))(&major, &(int){0});
    }
    if (major > 0 || strstr(file, "libmpi_abi") != NULL) {
        *family = ABI_STANDARD;
        return major == 1; // Its drafts had other constants, and a later version may have.
    }
    *family = defines(file, "ompi_mpi_comm_world") ? ABI_OPEN_MPI : ABI_MPICH;
    return *family == ABI_OPEN_MPI || defines(file, "MPIR_Dup_fn");
}

#define FIND(name) ((pmpi.name = (__typeof__(pmpi.name))symbols_find("PMPI_" #name)) != NULL)

static bool find_functions(void) {
    (void)FIND(Group_from_session_pset);
    (void)(FIND(Type_get_contents_c) && FIND(Type_get_envelope_c));
    return FIND(Comm_rank) && FIND(Comm_size) && FIND(Comm_remote_size) && FIND(Comm_test_inter) && FIND(Comm_group) &&
           FIND(Comm_remote_group) && FIND(Comm_get_name) && FIND(Comm_create_keyval) && FIND(Comm_set_attr) &&
           FIND(Comm_get_attr) && FIND(Comm_call_errhandler) && FIND(Group_rank) && FIND(Group_size) &&
           FIND(Group_translate_ranks) && FIND(Group_incl) && FIND(Group_free) && FIND(Type_size_x) &&
           FIND(Type_get_extent_x) && FIND(Type_get_envelope) && FIND(Type_get_contents) && FIND(Type_free) &&
           FIND(Pack) && FIND(Unpack) && FIND(Iallgather) && FIND(Wait) && FIND(Iprobe);
}

static void detect(void) {
    enum abi_family family = ABI_OPEN_MPI;
    if (!find_family(&family) || !find_functions()) {
        return;
    }
    abi = CONSTANTS[family];
    abi.family = family;
    abi.comm_world = abi_resolve((struct predefined){"ompi_mpi_comm_world", 0x44000000, 0x101});
    abi.comm_null = abi_resolve((struct predefined){"ompi_mpi_comm_null", 0x04000000, 0x100});
    abi.datatype_null = abi_resolve((struct predefined){"ompi_mpi_datatype_null", 0x0c000000, 0x200});
    abi.byte = abi_resolve((struct predefined){"ompi_mpi_byte", 0x4c00010d, 0x247});
    abi.request_null = abi_resolve((struct predefined){"ompi_request_null", 0x2c000000, 0x180});
    open_mpi_empty_request = abi_resolve((struct predefined){"ompi_request_empty", 0, 0});
    abi.known = true;
}

bool abi_detect(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return abi.known;
}
