#include "calls.h"

#include "abi.h"
#include "collectives.h"
#include "datatypes.h"
#include "forward.h"
#include "requests.h"

static struct awaited awaited_in(const struct invocation *call, const struct comm *comm) {
    return (struct awaited){.origin = function_number(call), .group = comm == NULL ? 0 : comm->id, .peer = -1};
}

static int forward_and_record(const struct invocation *call, const struct awaited *awaited, const struct peers *peers) {
    char *slot = record_begin(function_number(call), awaited, peers);
    int result = forward(call);
    record_end(slot, result != ABI_SUCCESS);
    return result;
}

static int remember_request(const struct invocation *call, const struct awaited *awaited, int result) {
    if (result == ABI_SUCCESS) {
        word request = handle_in(pointer_at(call, call->function->result), 0);
        if (!abi_request_is_empty(request)) {
            requests_add(request, awaited, call->function->persistent);
        }
    }
    return result;
}

// The two groups of an inter-communicator give different arguments, so its calls are not compared.
static struct awaited enter_collective(const struct invocation *call, struct comm *comm) {
    struct awaited awaited = awaited_in(call, comm);
    if (!comm->is_inter) {
        awaited.kind = RANK_RECORD_KIND_COLLECTIVE;
        awaited.sequence_or_tag = comms_enter_collective(comm);
        awaited.peer = call->function->root == 0 ? -1 : comms_world_rank(comm, int_at(call, call->function->root));
    }
    return awaited;
}

static int run_collective(const struct invocation *call, struct comm *comm) {
    struct buffers described;
    const struct buffers *buffers = !comm->is_inter && buffers_describe(call, comm, &described) ? &described : NULL;
    struct awaited awaited = enter_collective(call, comm);
    awaited.bytes = buffers == NULL ? 0 : buffers->agreed_bytes;
    if (call->function->result != 0) {
        return remember_request(call, &awaited, collectives_run(call, comm, buffers));
    }
    char *slot = record_begin(function_number(call), &awaited, NULL);
    int result = collectives_run(call, comm, buffers);
    record_end(slot, result != ABI_SUCCESS);
    return result;
}

static int derive_comm(const struct invocation *call, struct comm *parent) {
    struct awaited awaited = enter_collective(call, parent);
    int result = forward_and_record(call, &awaited, NULL);
    if (result == ABI_SUCCESS && !parent->is_inter) {
        comms_add_child(parent, handle_in(pointer_at(call, call->function->result), 0));
    }
    return result;
}

static int set_name(const struct invocation *call, struct comm *comm) {
    int result = forward(call);
    if (result == ABI_SUCCESS) {
        comms_rename(comm, pointer_at(call, 2));
    }
    return result;
}

static int64_t message_bytes(const struct invocation *call, struct buffer_positions buffer) {
    int64_t count = buffer.count == 0 ? 0 : count_at(call, buffer.count);
    int64_t bytes = 0;
    return count <= 0 || __builtin_mul_overflow(count, datatype_size(handle_at(call, buffer.type)), &bytes) ? 0 : bytes;
}

static bool names_peer(const struct invocation *call, int position) {
    return position != 0 && int_at(call, position) != abi.proc_null;
}

static int run_message(const struct invocation *call, const struct comm *comm) {
    const struct function *function = call->function;
    bool receives = names_peer(call, function->source);
    bool sends = names_peer(call, function->destination);
    if (!receives && !sends) {
        return forward(call);
    }
    struct awaited awaited = awaited_in(call, comm);
    awaited.peer = comms_world_rank(comm, int_at(call, receives ? function->source : function->destination));
    awaited.bytes = message_bytes(call, receives ? function->receive : function->send);
    if (receives || function->source == 0) {
        awaited.kind = receives ? RANK_RECORD_KIND_RECEIVE : RANK_RECORD_KIND_SEND;
        awaited.sequence_or_tag = int_at(call, function->tag);
    }
    if (function->result != 0) {
        return remember_request(call, &awaited, forward(call));
    }
    int destination = receives && sends ? comms_world_rank(comm, int_at(call, function->destination)) : -1;
    if (awaited.peer < 0 || destination < 0 || destination == awaited.peer) {
        return forward_and_record(call, &awaited, NULL);
    }
    return forward_and_record(call, &awaited, &(struct peers){2, {awaited.peer, destination}});
}

// Returns false if the list cannot name the peer.
static bool add_peer(struct peers *peers, const struct awaited *awaited) {
    for (int i = 0; i < peers->count; i++) {
        if (peers->ranks[i] == awaited->peer) {
            return true;
        }
    }
    if (awaited->peer < 0 || awaited->kind == RANK_RECORD_KIND_COLLECTIVE || peers->count == RANK_RECORD_MAX_PEERS) {
        return false;
    }
    peers->ranks[peers->count++] = awaited->peer;
    return true;
}

// Which of several requests are complete is not known, so the call waits for the peers of all.
static int wait_for_requests(const struct invocation *call) {
    const void *requests = pointer_at(call, call->function->requests);
    int count = call->function->requests == 1 ? 1 : int_at(call, 1);
    struct awaited unknown = awaited_in(call, NULL);
    struct awaited last = unknown;
    struct peers peers;
    peers.count = 0;
    int active = 0;
    bool all_named = true;
    for (int i = 0; requests != NULL && i < count; i++) {
        word request = handle_in(requests, i);
        if (request != abi.request_null && !abi_request_is_empty(request)) {
            active++;
            if (!requests_find(request, &last, call->function->action == ACTION_WAIT_ALL)) {
                last = unknown;
            }
            all_named = add_peer(&peers, &last) && all_named;
        }
    }
    if (active == 0) {
        return forward(call);
    }
    if (active == 1) {
        return forward_and_record(call, &last, NULL);
    }
    return forward_and_record(call, &unknown, all_named ? &peers : NULL);
}

int calls_run(const struct invocation *call) {
    const struct function *function = call->function;
    struct comm *comm = function->comm == 0 ? NULL : comms_find(handle_at(call, function->comm));
    if (function->requests != 0) {
        return wait_for_requests(call);
    }
    if (function->action == ACTION_OTHER) {
        struct awaited awaited = awaited_in(call, comm);
        return forward_and_record(call, &awaited, NULL);
    }
    if (comm == NULL) {
        return forward(call);
    }
    switch (function->action) {
    case ACTION_COLLECTIVE:
        return run_collective(call, comm);
    case ACTION_DERIVE:
        return derive_comm(call, comm);
    case ACTION_SET_NAME:
        return set_name(call, comm);
    default:
        return run_message(call, comm);
    }
}
