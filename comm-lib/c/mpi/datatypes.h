// What the library needs to know of MPI's datatypes and reductions.
#pragma once

#include "commjob.h"
#include "functions.h"

// Call it once the ABI is known.
void datatypes_init(void);

// The bytes of data in one element, or -1 for the null datatype.
int64_t datatype_size(word type);

// Whether its elements lie in memory as they would in a message: in order, from the buffer's start, with no gaps.
bool datatype_is_dense(word type);

// Returns whether CommJob has this reduction, and gives its form there. All ranks get the same answer, since MPI makes
// them pass the same datatype and operation.
bool datatype_reduction(word type, word op, commjob_type *element, commjob_op *reduction);
