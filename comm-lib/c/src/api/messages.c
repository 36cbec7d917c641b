// Point-to-point.
#include "base/error.h"
#include "session/operation.h"

static int sending(const void *buffer, int64_t count, commjob_type type, int peer, int tag,
                   struct operation *operation) {
    *operation = (struct operation){
        .type = SUBMISSION_SEND, .element = (int32_t)type, .peer = peer, .tag = tag, .input = buffer};
    return operation_bytes(count, 1, type, &operation->input_bytes);
}

static int receiving(void *buffer, int64_t count, commjob_type type, int peer, int tag, struct operation *operation) {
    *operation = (struct operation){
        .type = SUBMISSION_RECEIVE, .element = (int32_t)type, .peer = peer, .tag = tag, .output = buffer};
    return operation_bytes(count, 1, type, &operation->output_bytes);
}

int commjob_send(commjob_comm comm, const void *buffer, int64_t count, commjob_type type, int destination, int tag,
                 commjob_request *request) {
    struct operation operation;
    TRY(sending(buffer, count, type, destination, tag, &operation));
    return operation_run_on(comm, &operation, 1, completion_of(request, NULL));
}

int commjob_receive(commjob_comm comm, void *buffer, int64_t count, commjob_type type, int source, int tag,
                    commjob_status *status, commjob_request *request) {
    struct operation operation;
    TRY(receiving(buffer, count, type, source, tag, &operation));
    return operation_run_on(comm, &operation, 1, completion_of(request, status));
}

int commjob_send_receive(commjob_comm comm, const void *input, int64_t input_count, commjob_type input_type,
                         int destination, int send_tag, void *output, int64_t output_count, commjob_type output_type,
                         int source, int receive_tag, commjob_status *status, commjob_request *request) {
    struct operation operations[2];
    TRY(receiving(output, output_count, output_type, source, receive_tag, &operations[0]));
    TRY(sending(input, input_count, input_type, destination, send_tag, &operations[1]));
    return operation_run_on(comm, operations, 2, completion_of(request, status));
}

int commjob_probe(commjob_comm comm, int source, int tag, commjob_status *status) {
    struct operation operation = {.type = SUBMISSION_PROBE, .peer = source, .tag = tag};
    return operation_run_on(comm, &operation, 1, completion_of(NULL, status));
}

int commjob_try_probe(commjob_comm comm, int source, int tag, commjob_status *status) {
    struct operation operation = {
        .type = SUBMISSION_PROBE, .peer = source, .tag = tag, .flags = SUBMISSION_FLAG_NO_WAIT};
    commjob_status found = {0};
    TRY(operation_run_on(comm, &operation, 1, completion_of(NULL, &found)));
    if (found.source < 0) {
        return COMMJOB_PENDING;
    }
    if (status != NULL) {
        *status = found;
    }
    return COMMJOB_OK;
}
