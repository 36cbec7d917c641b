// Remembers what each request waits for, so that a call that waits for requests can name ranks. It is a cache: a
// request that it has lost waits for any rank.
#pragma once

#include "functions.h"
#include "record.h"

void requests_add(word request, const struct awaited *awaited, bool persistent);

// Returns false if it knows nothing of the request. With forget set, the caller is about to complete it.
bool requests_find(word request, struct awaited *awaited, bool forget);

// True if some request may need the MPI's progress. One that a test has completed counts until its handle is reused.
bool requests_may_be_active(void);
