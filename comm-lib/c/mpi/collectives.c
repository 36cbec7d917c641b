#include "collectives.h"

#include <limits.h>

#include "abi.h"
#include "datatypes.h"
#include "forward.h"
#include "log.h"
#include "record.h"
#include "settings.h"

// Returns false if the sidecar has no such operation.
static bool translate(const struct invocation *call, const struct buffers *buffers, struct operation *operation) {
    const struct function *function = call->function;
    commjob_type element = function->kind == CODES_KIND_BARRIER ? COMMJOB_INT8 : COMMJOB_UINT8;
    commjob_op op = COMMJOB_SUM;
    // Another rank may have to pack its data, which MPI counts with an int.
    if (function->op == 0
            ? buffers->block_bytes > INT_MAX
            : !datatype_reduction(handle_at(call, function->send.type), handle_at(call, function->op), &element, &op)) {
        return false;
    }
    *operation = (struct operation){.type = SUBMISSION_COLLECTIVE,
                                    .kind = function->kind,
                                    .element = (int32_t)element,
                                    .op = (int32_t)op,
                                    .peer = function->root == 0 ? 0 : int_at(call, function->root)};
    return true;
}

static bool choose_sidecar(const struct invocation *call, struct comm *comm, const struct buffers *buffers,
                           struct operation *operation) {
    int kind = call->function->kind;
    if (!settings.collectives || call->function->result != 0 || comm->size == 1 ||
        !selection_prefers_sidecar(kind, buffers->agreed_bytes, PLACEMENT_UNKNOWN) ||
        !translate(call, buffers, operation)) {
        return false;
    }
    if (comm->offload.state == OFFLOAD_UNTRIED) {
        offload_open(&comm->offload, comm->handle, comm->rank, comm->size, comm->name);
    }
    return comm->offload.state == OFFLOAD_OPEN &&
           selection_prefers_sidecar(kind, buffers->agreed_bytes, comm->offload.placement);
}

int collectives_run(const struct invocation *call, struct comm *comm, const struct buffers *buffers) {
    if (buffers == NULL) {
        return forward(call);
    }
    struct operation operation;
    bool in_sidecar = choose_sidecar(call, comm, buffers, &operation);
    record_count_bytes(buffers->input.bytes > buffers->output.bytes ? buffers->input.bytes : buffers->output.bytes,
                       in_sidecar);
    if (!in_sidecar) {
        return forward(call);
    }
    if (buffers_run(buffers, &operation) == COMMJOB_OK) {
        return ABI_SUCCESS;
    }
    log_line("%s on %s has failed: %s", call->function->name, comm->name, commjob_error_message());
    pmpi.Comm_call_errhandler(comm->handle, abi.error_other);
    return abi.error_other;
}
