// What the Python package calls beside the public functions. The two ship together, and these may change at will.
#include "order.h"

struct binding_call {
    commjob_comm comm;
    int32_t patience_ms;
    int32_t order_count;
    struct order orders[];
};

struct binding_result {
    commjob_request request;
    commjob_status status;
};

#pragma GCC visibility push(default)
// NOLINTBEGIN(misc-use-internal-linkage)

// A call in one step. One that outlasts the patience becomes a request, so that Python can look at its signals.
int commjob_binding_run(const struct binding_call *call, struct binding_result *result) {
    struct delivery delivery = {
        .patience_ms = call->patience_ms, .request = &result->request, .status = &result->status};
    return order_run_on(call->comm, call->orders, call->order_count, delivery);
}

int commjob_binding_derive(commjob_comm parent, commjob_group group, commjob_comm *result) {
    return communicator_derive(parent, group, result);
}

// NOLINTEND(misc-use-internal-linkage)
#pragma GCC visibility pop
