// Passes a call on to the image's MPI.
#pragma once

#include "functions.h"

int forward(const struct invocation *call);
