#include "functions.h"

_Static_assert(FUNCTION_COUNT <= RANK_RECORD_OPERATIONS, "The record has no room for all the names.");

#define DESCRIPTION(id, shown, count, ...)                                                                             \
    {.symbol = "PMPI_" #id, .name = "MPI_" #shown, .arguments = (count), .action = __VA_ARGS__},

const struct function FUNCTIONS[FUNCTION_COUNT] = {FOR_EACH_FUNCTION(DESCRIPTION)};
