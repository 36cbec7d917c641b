// Guesses from a command, without running it, whether it starts an MPI program. The words of a shell line or a script
// among its words count too.
#pragma once

#include <stdbool.h>

struct mpi_command {
    char *program; // The first word that names a program linked with MPI, or a use of mpi4py; or NULL. Free it.
    bool launcher; // Whether it names mpirun or the like.
};

struct mpi_command mpi_command_examine(char *const *command);
