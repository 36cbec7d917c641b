#include "channel/call_log.h"

#include "channel/fields.h"

static void add(char *totals, size_t at, int64_t amount) {
    put64(totals, at, get64(totals, at) + amount);
}

static size_t bucket_of(int64_t duration_ns) {
    size_t bucket = 0;
    while (bucket < CALL_LOG_BUCKETS - 1 && duration_ns > (int64_t)CALL_LOG_FIRST_BUCKET_NS << (2 * bucket)) {
        bucket++;
    }
    return bucket;
}

void call_log_add(struct submitter *submitter, const struct call *call, int64_t finished_before, int64_t start_ns,
                  int64_t end_ns) {
    char *file = submitter->connection->file;
    int64_t bytes = call->input.bytes > call->output.bytes ? call->input.bytes : call->output.bytes;
    pthread_mutex_lock(&submitter->lock);
    char *totals = file + CALL_LOG_TOTALS_AT + (size_t)call->kind * CALL_LOG_TOTALS_BYTES;
    add(totals, CALL_LOG_TOTAL_BYTES_AT, bytes);
    add(totals, CALL_LOG_TOTAL_NS_AT, end_ns - start_ns);
    add(totals, CALL_LOG_BUCKETS_AT + bucket_of(end_ns - start_ns) * sizeof(int64_t), 1);

    uint64_t written = (uint64_t)get64(file, CALL_LOG_WRITTEN_AT);
    char *entry = file + CALL_LOG_ENTRIES_AT + written % CALL_LOG_ENTRIES * CALL_LOG_ENTRY_BYTES;
    put32(entry, CALL_LOG_COMMUNICATOR_AT, call->communicator);
    put32(entry, CALL_LOG_KIND_AT, call->kind);
    put64(entry, CALL_LOG_BYTES_AT, bytes);
    put64(entry, CALL_LOG_FINISHED_BEFORE_AT, finished_before);
    put64(entry, CALL_LOG_START_NS_AT, start_ns);
    put64(entry, CALL_LOG_END_NS_AT, end_ns);
    atomic_store_explicit(word64(file, CALL_LOG_WRITTEN_AT), written + 1, memory_order_release);
    pthread_mutex_unlock(&submitter->lock);
}
