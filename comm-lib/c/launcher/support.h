#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Prints what failed and errno's text, and exits.
_Noreturn void fail(const char *what);

// Like realloc and asprintf, but they exit when memory runs out.
void *resize(void *memory, size_t bytes);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

// Reads a whole word as a number from 0 to INT_MAX.
bool parse_count(const char *word, int *value);

int64_t now_ms(void);

// Time-outs in milliseconds as poll takes them, where -1 means none.
int time_until(int64_t at_ms);
int sooner(int timeout_ms, int other_ms);

// A blocked signal would stay blocked after exec.
void unblock_signals(void);

// Removes as much as it can, and follows no symbolic link.
void remove_tree(const char *path);

// Otherwise a socket or a pipe could take a standard stream's number.
void open_standard_streams(void);
