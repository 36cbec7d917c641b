/*
 * libcommjob: collectives and messages between the ranks of a CommJob, through the pod's sidecar.
 *
 * Errors     An int result is COMMJOB_OK or an error code, which commjob_error_message() explains.
 * Handles    are plain values. Using one that is closed, or inherited through fork(), returns COMMJOB_CLOSED.
 * Threads    Any thread may call any function at any time.
 * Memory     Any memory works, at any size. Memory from commjob_alloc() is never copied.
 * Counts     are in elements. Where a buffer has a block for each rank, the count is that of one block.
 * Requests   With request NULL, a call blocks until it completes. Otherwise it runs in the background, and owns its
 *            buffers until it completes. Free the request with commjob_request_free().
 */
#ifndef COMMJOB_H
#define COMMJOB_H

#include <stddef.h>
#include <stdint.h>

/* The release of this header. Compare it like this: #if COMMJOB_VERSION >= COMMJOB_MAKE_VERSION(0, 1, 0) */
#define COMMJOB_VERSION_MAJOR 0
#define COMMJOB_VERSION_MINOR 2
#define COMMJOB_VERSION_PATCH 0
#define COMMJOB_MAKE_VERSION(major, minor, patch) ((major) * 1000000 + (minor) * 1000 + (patch))
#define COMMJOB_VERSION COMMJOB_MAKE_VERSION(COMMJOB_VERSION_MAJOR, COMMJOB_VERSION_MINOR, COMMJOB_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Codes. Later releases may add more. ---- */

enum {
    COMMJOB_PENDING = -1, /* No error: the wait timed out, and the call is still in flight. */
    COMMJOB_OK = 0,
    COMMJOB_INVALID_ARGUMENT = 1, /* The call was refused at this rank and had no effect. */
    COMMJOB_NO_SIDECAR = 2,       /* No sidecar answers, or it has gone. */
    COMMJOB_OUT_OF_MEMORY = 3,    /* The arena is full, or this process is out of memory. */
    COMMJOB_MISMATCH = 4,         /* Two ranks made calls that do not match. */
    COMMJOB_TRUNCATED = 5,        /* A message was longer than the buffer that matched it, and is dropped. */
    COMMJOB_TIMEOUT = 6,          /* A call on the communicator waited too long. */
    COMMJOB_PEER_GONE = 7,        /* A rank that the call needs has exited or closed the communicator. */
    COMMJOB_ABORTED = 8,          /* The job's attempt has ended. */
    COMMJOB_CANCELLED = 9,        /* The receive was cancelled. */
    COMMJOB_CLOSED = 10,          /* The handle or buffer was closed, or the region revoked. */
    COMMJOB_LIMIT = 11            /* A stated limit was reached. */
};

typedef enum {
    COMMJOB_INT8 = 0,
    COMMJOB_UINT8 = 1,
    COMMJOB_INT16 = 2,
    COMMJOB_INT32 = 3,
    COMMJOB_INT64 = 4,
    COMMJOB_BOOL = 5, /* One byte, 0 or 1. */
    COMMJOB_FLOAT16 = 6,
    COMMJOB_BFLOAT16 = 7,
    COMMJOB_FLOAT32 = 8,
    COMMJOB_FLOAT64 = 9
} commjob_type;

/* Integers wrap, and a NaN in any operand gives NaN. */
typedef enum {
    COMMJOB_SUM = 0,     /* Not for bool. */
    COMMJOB_PRODUCT = 1, /* Not for bool. */
    COMMJOB_MIN = 2,
    COMMJOB_MAX = 3,
    COMMJOB_AVG = 4, /* For floating-point types. */
    COMMJOB_AND = 5, /* These three are bitwise, for integers and bool. */
    COMMJOB_OR = 6,
    COMMJOB_XOR = 7
} commjob_op;

#define COMMJOB_ANY_SOURCE (-1)
#define COMMJOB_ANY_TAG (-1)
#define COMMJOB_FOREVER (-1) /* As timeout_ms. The wait still ends, since the call itself times out. */

/* Why this thread's last failed function failed. It stays valid until the thread's next failure. */
const char *commjob_error_message(void);

/* The bytes of one element, or 0 if there is no such type. */
size_t commjob_type_size(commjob_type type);

/* ---- Sessions ---- */

/* A rank's connection to its sidecar. It owns memory, communicators and requests. A process may have several. */
typedef struct {
    uint64_t id;
} commjob_session;

typedef struct {
    int first_rank;
    int ranks;
    const char *name;
    const char *role;
    const char *node;
    const char *address;
} commjob_pod;

/* Later releases may add fields at the end of this and of commjob_pod. */
typedef struct {
    int rank;
    int size;
    int local_rank;
    int attempt;
    int pod_count;
    int process_set_count;
    const commjob_pod *const *pods;  /* In the order of their ranks. */
    const char *const *process_sets; /* The names that commjob_process_set() knows. */
} commjob_job;

/* Connects as the rank that the environment names. */
int commjob_open(commjob_session *session);

/* Connects as a given job rank, which must belong to this pod. For programs that start the ranks themselves. */
int commjob_open_rank(int rank, commjob_session *session);

/* Frees the session and all that it owns, without waiting for other ranks. Calls in flight fail. */
int commjob_close(commjob_session session);

/* Describes the job. The description lasts until the session is closed. */
int commjob_describe(commjob_session session, const commjob_job **job);

/* Zeroed memory in this rank's arena, aligned to 64 bytes. Any part of it can be a buffer. */
int commjob_alloc(commjob_session session, size_t bytes, void **memory);

/* Frees memory from commjob_alloc(). NULL is ignored. */
int commjob_free(void *memory);

/* ---- Groups ---- */

/* Ranks of the job, in order. A member's rank in the group is its position. You may fill one in yourself. */
typedef struct {
    int size;
    const int *job_ranks;
} commjob_group;

/* The group called mpi://WORLD, mpi://SELF, commjob://pod, commjob://node or commjob://role/NAME. */
int commjob_process_set(commjob_session session, const char *name, commjob_group *group);

/* The members of a, then those of b that are new. */
int commjob_group_union(commjob_group a, commjob_group b, commjob_group *result);

/* The members of a that b has too, or that b lacks, in a's order. */
int commjob_group_intersection(commjob_group a, commjob_group b, commjob_group *result);
int commjob_group_difference(commjob_group a, commjob_group b, commjob_group *result);

/* The members at these positions in the order given, or all the others. */
int commjob_group_include(commjob_group group, int count, const int *ranks, commjob_group *result);
int commjob_group_exclude(commjob_group group, int count, const int *ranks, commjob_group *result);

/* The position of a rank of the job, or -1 if it is not a member. */
int commjob_group_rank_of(commjob_group group, int job_rank);

/* Frees a group that this library made, and leaves it empty. */
void commjob_group_free(commjob_group *group);

/* ---- Communicators ---- */

/*
 * A group whose calls match only each other. Ranks in its calls are group ranks. All members must make the same
 * collective calls in the same order. After a mismatch, a timeout, or the loss of a rank that a collective needs,
 * every call on it fails with the same error. Other communicators are not affected.
 */
typedef struct {
    uint64_t id;
} commjob_comm;

/* The communicator of all ranks. The first call in a session makes it, with the tag "world". */
int commjob_world(commjob_session session, commjob_comm *comm);

/*
 * Makes a communicator, without waiting for anyone. Only the members take part. Their calls with the same group and
 * tag (at most 255 bytes) are matched in the order they were made.
 */
int commjob_comm_create(commjob_session session, commjob_group group, const char *tag, commjob_comm *comm);

/* Collectives that make a communicator: of the same group, or of the ranks of one color, ordered by key then rank. */
int commjob_comm_duplicate(commjob_comm comm, commjob_comm *result);
int commjob_comm_split(commjob_comm comm, int color, int key, commjob_comm *result);

/* Closes without waiting for anyone. Unmatched receives are cancelled; other calls fail, at the other ranks too. */
int commjob_comm_close(commjob_comm comm);

int commjob_comm_rank(commjob_comm comm, int *rank);
int commjob_comm_size(commjob_comm comm, int *size);
int commjob_comm_group(commjob_comm comm, commjob_group *group);

/* How long this rank's later calls may wait without progress, in place of the job's collectiveTimeout. */
int commjob_comm_set_timeout(commjob_comm comm, int64_t timeout_ms);

/* ---- Requests ---- */

typedef struct {
    uint64_t id;
} commjob_request;

/* A message that was received or probed. */
typedef struct {
    int source;
    int tag;
    commjob_type type;
    int64_t count;
} commjob_status;

/* Returns the call's result, as often as asked, or COMMJOB_PENDING. A receive fills in status, unless that is NULL. */
int commjob_wait(commjob_request request, int64_t timeout_ms, commjob_status *status);
int commjob_test(commjob_request request, commjob_status *status);

/* Waits until all have completed, then returns the first failure in the list, if there is one. */
int commjob_wait_all(int count, const commjob_request *requests, int64_t timeout_ms);

/* Waits until one has succeeded or failed, and sets index. commjob_test() then returns its result. */
int commjob_wait_any(int count, const commjob_request *requests, int64_t timeout_ms, int *index);

/* Cancels an unmatched receive, and sets cancelled to 1. Any other call continues, and cancelled is set to 0. */
int commjob_cancel(commjob_request request, int *cancelled);

/* commjob_wait_watched() returns each watched request once, when it completes. For a thread that runs callbacks. */
int commjob_watch(commjob_request request);
int commjob_wait_watched(commjob_session session, int64_t timeout_ms, commjob_request *request);

/*
 * Frees a request. A call in flight is abandoned: its memory outside the arena is no longer accessed, an unmatched
 * receive is cancelled, and a call that still needs that memory fails its communicator.
 */
int commjob_request_free(commjob_request request);

/* ---- Collectives ----
 *
 * A call works in place if input and output are the same memory, or if the smaller of the two is exactly this rank's
 * block of the larger. Any other overlap is refused. A buffer that only the root uses may be NULL elsewhere.
 */

/* Each rank's block of a buffer, in elements. With offsets NULL, the blocks are contiguous. Gaps are not written. */
typedef struct {
    const int64_t *counts;
    const int64_t *offsets;
} commjob_blocks;

int commjob_barrier(commjob_comm comm, commjob_request *request);

int commjob_broadcast(commjob_comm comm, void *buffer, int64_t count, commjob_type type, int root,
                      commjob_request *request);

int commjob_reduce(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, commjob_op op,
                   int root, commjob_request *request);

int commjob_allreduce(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                      commjob_op op, commjob_request *request);

int commjob_gather(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, int root,
                   commjob_request *request);

int commjob_gatherv(commjob_comm comm, const void *input, int64_t count, void *output, commjob_blocks blocks,
                    commjob_type type, int root, commjob_request *request);

int commjob_scatter(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, int root,
                    commjob_request *request);

int commjob_scatterv(commjob_comm comm, const void *input, commjob_blocks blocks, void *output, int64_t count,
                     commjob_type type, int root, commjob_request *request);

int commjob_allgather(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                      commjob_request *request);

int commjob_allgatherv(commjob_comm comm, const void *input, int64_t count, void *output, commjob_blocks blocks,
                       commjob_type type, commjob_request *request);

int commjob_reduce_scatter(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                           commjob_op op, commjob_request *request);

int commjob_reduce_scatterv(commjob_comm comm, const void *input, commjob_blocks blocks, void *output, int64_t count,
                            commjob_type type, commjob_op op, commjob_request *request);

int commjob_alltoall(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                     commjob_request *request);

int commjob_alltoallv(commjob_comm comm, const void *input, commjob_blocks input_blocks, void *output,
                      commjob_blocks output_blocks, commjob_type type, commjob_request *request);

/* Combines the inputs of ranks 0 to this one. */
int commjob_scan(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, commjob_op op,
                 commjob_request *request);

/* Combines the inputs of the ranks below this one. Rank 0's output stays as it is. */
int commjob_exclusive_scan(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                           commjob_op op, commjob_request *request);

/* ---- Messages ----
 *
 * Messages between two ranks keep their order. A status may be NULL. With a request, commjob_wait() fills it in.
 */

/* Sends with a tag of 0 or more. It may wait for the matching receive; a small message usually does not. */
int commjob_send(commjob_comm comm, const void *buffer, int64_t count, commjob_type type, int destination, int tag,
                 commjob_request *request);

/* Receives the oldest message that matches source and tag. Unless empty, it must have this type and fit the buffer. */
int commjob_receive(commjob_comm comm, void *buffer, int64_t count, commjob_type type, int source, int tag,
                    commjob_status *status, commjob_request *request);

/* Sends and receives at once, so that a ring of such calls cannot deadlock. */
int commjob_send_receive(commjob_comm comm, const void *input, int64_t input_count, commjob_type input_type,
                         int destination, int send_tag, void *output, int64_t output_count, commjob_type output_type,
                         int source, int receive_tag, commjob_status *status, commjob_request *request);

/* Waits for a message that matches source and tag, and leaves it to be received. */
int commjob_probe(commjob_comm comm, int source, int tag, commjob_status *status);

/* The same, but returns COMMJOB_PENDING if no such message has arrived. */
int commjob_try_probe(commjob_comm comm, int source, int tag, commjob_status *status);

/* ---- One-sided transfers. The region's owner takes no part in them. ---- */

/*
 * Lets the communicator's ranks put to and get from memory of commjob_alloc(). Send them the handle in any way; it is
 * valid for this attempt only. Freeing the memory or closing the communicator revokes it too, but without waiting.
 */
int commjob_expose(commjob_comm comm, void *memory, int64_t count, commjob_type type, int64_t *handle);

/* Completes after the transfers in flight. After that, new transfers fail and none accesses the memory. */
int commjob_revoke(commjob_comm comm, int64_t handle, commjob_request *request);

/* Access to a region. Its owner is a rank of the communicator. */
typedef struct {
    commjob_comm comm;
    int64_t id;
    int owner;
    commjob_type type;
    int64_t count;
} commjob_remote;

int commjob_attach(commjob_comm comm, int64_t handle, commjob_remote *remote);

/* Flushes, and detaches from the region. */
int commjob_detach(commjob_remote remote);

/*
 * These move a whole buffer, of the region's type, to or from an offset in the region. A transfer out of range moves
 * nothing. A put completes when its data is in the region. Transfers complete in order but run concurrently. If two
 * access the same elements, wait for the first.
 */
int commjob_put(commjob_remote remote, const void *buffer, int64_t count, commjob_type type, int64_t offset,
                commjob_request *request);
int commjob_get(commjob_remote remote, void *buffer, int64_t count, commjob_type type, int64_t offset,
                commjob_request *request);

typedef struct {
    int64_t buffer_offset;
    int64_t region_offset;
    int64_t count;
} commjob_piece;

typedef struct {
    const commjob_piece *pieces;
    int piece_count; /* At most 2,048. */
    int notify; /* If not 0, the owner is sent an empty message with the tag, after this and all earlier transfers. */
    int tag;
} commjob_batch;

/* These move pieces of a buffer of count elements. */
int commjob_put_batch(commjob_remote remote, const void *buffer, int64_t count, commjob_type type, commjob_batch batch,
                      commjob_request *request);
int commjob_get_batch(commjob_remote remote, void *buffer, int64_t count, commjob_type type, commjob_batch batch,
                      commjob_request *request);

/* Completes after all earlier transfers. It fails with the first async failure since the last flush. */
int commjob_flush(commjob_remote remote, commjob_request *request);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
