// Point-to-point.
#include "failure.h"
#include "order.h"

static int sending(const void *buffer, int64_t count, commjob_type type, int peer, int tag, struct order *order) {
    *order =
        (struct order){.type = SUBMISSION_SEND, .element = (int32_t)type, .peer = peer, .tag = tag, .input = buffer};
    return order_bytes(count, 1, type, &order->input_bytes);
}

static int receiving(void *buffer, int64_t count, commjob_type type, int peer, int tag, struct order *order) {
    *order = (struct order){
        .type = SUBMISSION_RECEIVE, .element = (int32_t)type, .peer = peer, .tag = tag, .output = buffer};
    return order_bytes(count, 1, type, &order->output_bytes);
}

int commjob_send(commjob_comm comm, const void *buffer, int64_t count, commjob_type type, int destination, int tag,
                 commjob_request *request) {
    struct order order;
    TRY(sending(buffer, count, type, destination, tag, &order));
    return order_run_on(comm, &order, 1, delivery_of(request, NULL));
}

int commjob_receive(commjob_comm comm, void *buffer, int64_t count, commjob_type type, int source, int tag,
                    commjob_status *status, commjob_request *request) {
    struct order order;
    TRY(receiving(buffer, count, type, source, tag, &order));
    return order_run_on(comm, &order, 1, delivery_of(request, status));
}

int commjob_send_receive(commjob_comm comm, const void *input, int64_t input_count, commjob_type input_type,
                         int destination, int send_tag, void *output, int64_t output_count, commjob_type output_type,
                         int source, int receive_tag, commjob_status *status, commjob_request *request) {
    struct order orders[2];
    TRY(receiving(output, output_count, output_type, source, receive_tag, &orders[0]));
    TRY(sending(input, input_count, input_type, destination, send_tag, &orders[1]));
    return order_run_on(comm, orders, 2, delivery_of(request, status));
}

int commjob_probe(commjob_comm comm, int source, int tag, commjob_status *status) {
    struct order order = {.type = SUBMISSION_PROBE, .peer = source, .tag = tag};
    return order_run_on(comm, &order, 1, delivery_of(NULL, status));
}

int commjob_try_probe(commjob_comm comm, int source, int tag, commjob_status *status) {
    struct order order = {.type = SUBMISSION_PROBE, .peer = source, .tag = tag, .flags = SUBMISSION_FLAG_NO_WAIT};
    commjob_status found = {0};
    TRY(order_run_on(comm, &order, 1, delivery_of(NULL, &found)));
    if (found.source < 0) {
        return COMMJOB_PENDING;
    }
    if (status != NULL) {
        *status = found;
    }
    return COMMJOB_OK;
}
