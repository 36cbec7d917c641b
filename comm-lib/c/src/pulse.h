// Whether the session still works, and the first cause if not.
#pragma once

#include "session.h"

// Keeps the first cause. The next thread that would sleep ends the calls.
void pulse_give_up(struct session *session, int code, const char *text);

// Gives the sidecar up. Its own last words are the better cause, where it left any.
void pulse_sidecar_lost(struct session *session, const char *how);

// Gives the sidecar up if its heartbeat has stood still for too long.
void pulse_check(struct session *session);

// COMMJOB_OK, or the cause as this thread's error.
int pulse_result(struct session *session);
