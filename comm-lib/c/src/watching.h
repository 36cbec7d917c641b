// The queue of watched requests that have ended.
#pragma once

#include "session.h"

// Under serve_lock.
void watching_add_ended(struct request *request);

// Once the session is closed: empties the queue, and sends its waiters away.
void watching_clear(struct session *session);
