// Finds this process's sidecar and rank in its environment. The channel's discovery-cases.tsv states the rules.
#pragma once

struct environment {
    const char *directory;
    int attempt;
    int world_size; // Negative if the environment names none.
};

int environment_read(struct environment *environment);
int environment_rank(int *rank);

// The path of a file of the attempt, for the caller to free, or NULL if memory is short. A negative number is left out.
char *environment_attempt_file(const char *directory, int attempt, const char *name, int number);
