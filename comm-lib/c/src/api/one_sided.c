// Regions, and the transfers to and from them.
#include "base/error.h"
#include "session/operation.h"

int commjob_expose(commjob_comm comm, void *memory, int64_t count, commjob_type type, int64_t *handle) {
    if (handle == NULL) {
        return NULL_ARGUMENT("the handle");
    }
    struct operation operation = {.type = SUBMISSION_EXPOSE, .element = (int32_t)type, .input = memory};
    struct call call;
    TRY(operation_bytes(count, 1, type, &operation.input_bytes));
    TRY(operation_run_blocking(comm, &operation, &call));
    *handle = call.value;
    return COMMJOB_OK;
}

int commjob_attach(commjob_comm comm, int64_t handle, commjob_remote *remote) {
    if (remote == NULL) {
        return NULL_ARGUMENT("the remote region");
    }
    struct call call;
    TRY(operation_run_blocking(comm, &(struct operation){.type = SUBMISSION_ATTACH, .value = handle}, &call));
    commjob_status shape = call_status(&call);
    *remote = (commjob_remote){
        .comm = comm, .id = call.offset, .owner = shape.source, .type = shape.type, .count = shape.count};
    return COMMJOB_OK;
}

static int run_region_call(commjob_comm comm, int type, int64_t number, commjob_request *request) {
    return operation_run_on(comm, &(struct operation){.type = type, .value = number}, 1, completion_of(request, NULL));
}

int commjob_revoke(commjob_comm comm, int64_t handle, commjob_request *request) {
    return run_region_call(comm, SUBMISSION_REVOKE, handle, request);
}

int commjob_flush(commjob_remote remote, commjob_request *request) {
    return run_region_call(remote.comm, SUBMISSION_FLUSH, remote.id, request);
}

int commjob_detach(commjob_remote remote) {
    return run_region_call(remote.comm, SUBMISSION_DETACH, remote.id, NULL);
}

static int transfer(commjob_remote remote, struct operation operation, int64_t count, commjob_type type,
                    commjob_batch batch, commjob_request *request) {
    TRY(operation_bytes(count, 1, type,
                        operation.type == SUBMISSION_PUT ? &operation.input_bytes : &operation.output_bytes));
    operation.element = (int32_t)type;
    operation.flags = batch.notify ? SUBMISSION_FLAG_NOTIFY : 0;
    operation.tag = batch.tag;
    operation.value = remote.id;
    operation.pieces = batch.pieces;
    operation.piece_count = batch.piece_count;
    return operation_run_on(remote.comm, &operation, 1, completion_of(request, NULL));
}

int commjob_put_batch(commjob_remote remote, const void *buffer, int64_t count, commjob_type type, commjob_batch batch,
                      commjob_request *request) {
    return transfer(remote, (struct operation){.type = SUBMISSION_PUT, .input = buffer}, count, type, batch, request);
}

int commjob_get_batch(commjob_remote remote, void *buffer, int64_t count, commjob_type type, commjob_batch batch,
                      commjob_request *request) {
    return transfer(remote, (struct operation){.type = SUBMISSION_GET, .output = buffer}, count, type, batch, request);
}

int commjob_put(commjob_remote remote, const void *buffer, int64_t count, commjob_type type, int64_t offset,
                commjob_request *request) {
    commjob_piece whole = {.region_offset = offset, .count = count};
    return commjob_put_batch(remote, buffer, count, type, (commjob_batch){.pieces = &whole, .piece_count = 1}, request);
}

int commjob_get(commjob_remote remote, void *buffer, int64_t count, commjob_type type, int64_t offset,
                commjob_request *request) {
    commjob_piece whole = {.region_offset = offset, .count = count};
    return commjob_get_batch(remote, buffer, count, type, (commjob_batch){.pieces = &whole, .piece_count = 1}, request);
}
