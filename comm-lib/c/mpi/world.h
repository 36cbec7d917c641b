// MPI_COMM_WORLD's group, by whose ranks the record names processes. A program that uses only sessions has it too.
#pragma once

#include "functions.h"

// The session that stands for MPI_Init.
enum { WORLD_MODEL = 0 };

// Each returns how many sessions are open afterwards.
int world_add_session(word session);
int world_remove_session(word session);

// Returns a new group, or 0.
word world_group(void);
