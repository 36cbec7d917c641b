/*
 * libcommjob: collectives and messages between the ranks of a CommJob, through the pod's sidecar.
 *
 * Errors     A function that returns int gives COMMJOB_OK or an error code, which commjob_error_message() explains.
 * Handles    are plain values. One that is closed, or that came through fork(), gives COMMJOB_CLOSED.
 * Threads    Any thread may call any function at any time.
 * Memory     Any memory works, at any size. That from commjob_alloc() is never copied.
 * Counts     are in elements. Where a buffer has a block for each rank, the count is that of one block.
 * Requests   With request NULL, a call returns when it has ended. Otherwise it only starts, moves on by itself, and
 *            owns its buffers until it ends. Free the request with commjob_request_free().
 */
#ifndef COMMJOB_H
#define COMMJOB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Codes. Later releases may add more. ---- */

enum {
    COMMJOB_PENDING = -1, /* No error: the wait is over, and the call goes on. */
    COMMJOB_OK = 0,
    COMMJOB_INVALID_ARGUMENT = 1, /* The call was refused at this rank and had no effect. */
    COMMJOB_NO_SIDECAR = 2,       /* No sidecar answers, or it has gone. */
    COMMJOB_OUT_OF_MEMORY = 3,    /* The arena, or this process, has no room. */
    COMMJOB_MISMATCH = 4,         /* Two ranks made calls that do not fit together. */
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

/* Attaches as the rank that the environment names. */
int commjob_open(commjob_session *session);

/* Attaches as a given rank of the job, which must be of this pod: for programs that start the ranks themselves. */
int commjob_open_rank(int rank, commjob_session *session);

/* Frees the session and all that it owns, without waiting for other ranks. Calls under way fail. */
int commjob_close(commjob_session session);

/* Describes the job. The description lasts until the session is closed. */
int commjob_describe(commjob_session session, const commjob_job **job);

/* Zeroed memory in this rank's arena, aligned to 64 bytes. Any part of it can be a buffer. */
int commjob_alloc(commjob_session session, size_t bytes, void **memory);

/* Frees what commjob_alloc() gave. NULL is ignored. */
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

/* The position of a rank of the job, or -1 if it is no member. */
int commjob_group_rank_of(commjob_group group, int job_rank);

/* Frees a group that this library made, and leaves it empty. */
void commjob_group_free(commjob_group *group);

/* ---- Communicators ---- */

/*
 * A group with a message space of its own; the ranks in its calls are the group's. All members must make the same
 * collective calls in the same order. After a mismatch, a time-out, or the loss of a rank that a collective needs,
 * every call on it fails with the same error. Other communicators go on.
 */
typedef struct {
    uint64_t id;
} commjob_comm;

/* The communicator of all ranks. The first call in a session makes it, with the tag "world". */
int commjob_world(commjob_session session, commjob_comm *comm);

/*
 * Makes a communicator, without waiting for anyone. Only the members take part. Each one's first with this group and
 * tag (at most 255 bytes) meets the others' first, its second their second, and so on.
 */
int commjob_comm_create(commjob_session session, commjob_group group, const char *tag, commjob_comm *comm);

/* Collectives that make a communicator: of the same group, or of the ranks of one color, ordered by key then rank. */
int commjob_comm_duplicate(commjob_comm comm, commjob_comm *result);
int commjob_comm_split(commjob_comm comm, int color, int key, commjob_comm *result);

/* Leaves without waiting for anyone. Unmatched receives are cancelled; other calls fail, at the other ranks too. */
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

/* Gives the call's result, again and again, or COMMJOB_PENDING. A receive fills in status, unless that is NULL. */
int commjob_wait(commjob_request request, int64_t timeout_ms, commjob_status *status);
int commjob_test(commjob_request request, commjob_status *status);

/* Waits until all have ended, then gives the first failure in the list, if there is one. */
int commjob_wait_all(int count, const commjob_request *requests, int64_t timeout_ms);

/* Waits until one has ended, well or badly; commjob_test() then tells which. */
int commjob_wait_any(int count, const commjob_request *requests, int64_t timeout_ms, int *index);

/* Cancels a receive that no message has matched, and sets cancelled to 1. Any other call goes on: 0. */
int commjob_cancel(commjob_request request, int *cancelled);

/* A watched request comes out of commjob_wait_watched() once, when it has ended: for a thread that runs callbacks. */
int commjob_watch(commjob_request request);
int commjob_wait_watched(commjob_session session, int64_t timeout_ms, commjob_request *request);

/*
 * Frees a request. If its call has not ended, it is abandoned: its ordinary memory is touched no more, an unmatched
 * receive is cancelled, and a call that still needs that memory fails its communicator.
 */
int commjob_request_free(commjob_request request);

/* ---- Collectives ----
 *
 * A call works in place if input and output are the same memory, or if the smaller of the two is exactly this rank's
 * block of the larger. Any other overlap is refused. What only the root uses may be NULL elsewhere.
 */

/* Each rank's block of a buffer, in elements. With offsets NULL, the blocks follow one another. Gaps are kept. */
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

/* ---- Messages. Those between two ranks keep their order. A status may be NULL; with a request, waiting gives it. ----
 */

/* Sends with a tag of 0 or more. It may wait for the matching receive; a small message usually does not. */
int commjob_send(commjob_comm comm, const void *buffer, int64_t count, commjob_type type, int destination, int tag,
                 commjob_request *request);

/* Receives the oldest message that fits source and tag. Unless empty, it must be of this type, and no longer. */
int commjob_receive(commjob_comm comm, void *buffer, int64_t count, commjob_type type, int source, int tag,
                    commjob_status *status, commjob_request *request);

/* Sends and receives at once, so that a ring of such calls cannot deadlock. */
int commjob_send_receive(commjob_comm comm, const void *input, int64_t input_count, commjob_type input_type,
                         int destination, int send_tag, void *output, int64_t output_count, commjob_type output_type,
                         int source, int receive_tag, commjob_status *status, commjob_request *request);

/* Waits for a message that fits source and tag, and leaves it to be received. */
int commjob_probe(commjob_comm comm, int source, int tag, commjob_status *status);

/* The same, but gives COMMJOB_PENDING if no such message has come. */
int commjob_try_probe(commjob_comm comm, int source, int tag, commjob_status *status);

/* ---- One-sided transfers. The region's owner takes no part in them. ---- */

/*
 * Lets the communicator's ranks put to and get from memory of commjob_alloc(). Send them the handle in any way; it is
 * good for this attempt only. Freeing the memory or closing the communicator revokes it too, but without waiting.
 */
int commjob_expose(commjob_comm comm, void *memory, int64_t count, commjob_type type, int64_t *handle);

/* Ends when the transfers that had begun have ended. From then on nothing touches the memory, and transfers fail. */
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

/* Flushes, and gives up the access. */
int commjob_detach(commjob_remote remote);

/*
 * These move a whole buffer, of the region's type, to or from an offset in the region. One that is out of range moves
 * nothing. A put has ended when its data is in the region. Transfers end in order but move side by side: of two that
 * touch the same elements, wait for the first.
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

/* Ends after all earlier transfers, with the first failure among the async ones since the last flush. */
int commjob_flush(commjob_remote remote, commjob_request *request);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
