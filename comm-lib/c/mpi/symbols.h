// Finds the symbols of the image's MPI at run time. An undefined one would stop every process that has no MPI.
#pragma once

#include <stdbool.h>

// The definition that the program would get without this library, or NULL.
void *symbols_find(const char *name);

// The address that the program uses for one of MPI's variables, which its executable may hold a copy of.
void *symbols_find_variable(const char *name);

// The path of the loaded file that holds this address, or "".
const char *symbols_file_of(const void *address);

// Whether the name of some loaded file starts like this.
bool symbols_file_is_loaded(const char *prefix);
