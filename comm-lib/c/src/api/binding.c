// Private entry points for the Python package. It ships with its own copy of the library, so they may change.
#include "session/operation.h"

struct binding_call {
    commjob_comm comm;
    int32_t wait_ms;
    int32_t operation_count;
    struct operation operations[];
};

struct binding_result {
    commjob_request request;
    commjob_status status;
};

#pragma GCC visibility push(default)
// NOLINTBEGIN(misc-use-internal-linkage)

// Starts a call and waits for it. After wait_ms it returns a request, so that Python can handle signals.
int commjob_binding_run(const struct binding_call *call, struct binding_result *result) {
    struct completion completion = {.wait_ms = call->wait_ms, .request = &result->request, .status = &result->status};
    return operation_run_on(call->comm, call->operations, call->operation_count, completion);
}

int commjob_binding_derive(commjob_comm parent, commjob_group group, commjob_comm *result) {
    return communicator_derive(parent, group, result);
}

// NOLINTEND(misc-use-internal-linkage)
#pragma GCC visibility pop
