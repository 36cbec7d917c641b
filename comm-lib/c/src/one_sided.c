// Regions, and the transfers to and from them.
#include "failure.h"
#include "order.h"

int commjob_expose(commjob_comm comm, void *memory, int64_t count, commjob_type type, int64_t *handle) {
    if (handle == NULL) {
        return MISSING("the handle");
    }
    struct order order = {.type = SUBMISSION_EXPOSE, .element = (int32_t)type, .input = memory};
    struct call call;
    TRY(order_bytes(count, 1, type, &order.input_bytes));
    TRY(order_perform(comm, &order, &call));
    *handle = call.value;
    return COMMJOB_OK;
}

int commjob_attach(commjob_comm comm, int64_t handle, commjob_remote *remote) {
    if (remote == NULL) {
        return MISSING("the remote region");
    }
    struct call call;
    TRY(order_perform(comm, &(struct order){.type = SUBMISSION_ATTACH, .value = handle}, &call));
    commjob_status shape = call_status(&call);
    *remote = (commjob_remote){
        .comm = comm, .id = call.offset, .owner = shape.source, .type = shape.type, .count = shape.count};
    return COMMJOB_OK;
}

static int run_naming(commjob_comm comm, int type, int64_t number, commjob_request *request) {
    return order_run_on(comm, &(struct order){.type = type, .value = number}, 1, delivery_of(request, NULL));
}

int commjob_revoke(commjob_comm comm, int64_t handle, commjob_request *request) {
    return run_naming(comm, SUBMISSION_REVOKE, handle, request);
}

int commjob_flush(commjob_remote remote, commjob_request *request) {
    return run_naming(remote.comm, SUBMISSION_FLUSH, remote.id, request);
}

int commjob_detach(commjob_remote remote) {
    return run_naming(remote.comm, SUBMISSION_DETACH, remote.id, NULL);
}

static int transfer(commjob_remote remote, struct order order, int64_t count, commjob_type type, commjob_batch batch,
                    commjob_request *request) {
    TRY(order_bytes(count, 1, type, order.type == SUBMISSION_PUT ? &order.input_bytes : &order.output_bytes));
    order.element = (int32_t)type;
    order.flags = batch.notify ? SUBMISSION_FLAG_NOTIFY : 0;
    order.tag = batch.tag;
    order.value = remote.id;
    order.pieces = batch.pieces;
    order.piece_count = batch.piece_count;
    return order_run_on(remote.comm, &order, 1, delivery_of(request, NULL));
}

int commjob_put_batch(commjob_remote remote, const void *buffer, int64_t count, commjob_type type, commjob_batch batch,
                      commjob_request *request) {
    return transfer(remote, (struct order){.type = SUBMISSION_PUT, .input = buffer}, count, type, batch, request);
}

int commjob_get_batch(commjob_remote remote, void *buffer, int64_t count, commjob_type type, commjob_batch batch,
                      commjob_request *request) {
    return transfer(remote, (struct order){.type = SUBMISSION_GET, .output = buffer}, count, type, batch, request);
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
