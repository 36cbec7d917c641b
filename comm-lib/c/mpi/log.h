// The library's few messages, on the program's standard error.
#pragma once

#include <stdio.h>

// One write, so that the lines of several ranks do not mix.
#define log_line(pattern, ...) ((void)dprintf(2, "commjob: " pattern "\n", __VA_ARGS__))
