// Serves the reply ring: ends calls, and makes the copies that the sidecar asks for. Any waiting thread does it.
#pragma once

#include "session.h"

// Returns whether it did anything. It never waits.
bool receiver_poll(struct session *session);

bool receiver_has_replies(struct session *session);

// Once the session has failed: ends every call, with its reply if that has come, and hangs up.
void receiver_end_all_if_failed(struct session *session);
