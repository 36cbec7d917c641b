#include "offload.h"

#include <stdlib.h>
#include <unistd.h>

#include "abi.h"
#include "base/clock.h"
#include "base/error.h"
#include "log.h"
#include "record.h"
#include "requests.h"
#include "settings.h"
#include "symbols.h"

// MPI has no time-outs, and a legal program may keep the others waiting for hours. A stall is still reported.
#define TIMEOUT_MS (INT64_C(3650) * 24 * 3600 * 1000)

// Without a known request the MPI may still have work: a buffered send, or another rank's one-sided transfer. So it
// gets a turn whenever the sidecar has been silent for the first time, and all the time after the second.
#define FIRST_PROGRESS_NS (NS_PER_MS / 2)
#define CONSTANT_PROGRESS_NS (10 * NS_PER_MS)

// Every MPI allows tags up to here.
enum { MAX_TAG = 32767 };

// With one of these loaded, a buffer may be in a GPU's memory, which the library cannot read.
static const char *const GPU_RUNTIMES[] = {"libcuda.so", "libamdhip64.so", "libze_loader.so"};

enum obstacle { NO_OBSTACLE, NOT_A_RANK, HAS_GPU, NO_SESSION, OTHER_SETTINGS, NO_COMMUNICATOR };

static const char *const OBSTACLES[] = {
    [NOT_A_RANK] = "is not one of the job's ranks",
    [HAS_GPU] = "has loaded a GPU runtime, so its buffers may be on the GPU",
    [NO_SESSION] = "cannot reach its sidecar",
    [OTHER_SETTINGS] = "has another COMMJOB_MPI_MIN_BYTES than rank 0",
    [NO_COMMUNICATOR] = "was refused a communicator by its sidecar",
};

// What each rank tells the others.
struct vote {
    int32_t obstacle;
    int32_t job_rank;
    int32_t pod;
    int32_t process;
    int64_t serial; // With rank 0's process, this tells the communicator from others with the same members.
    int64_t min_bytes;
};

static pthread_mutex_t session_lock = PTHREAD_MUTEX_INITIALIZER;
static commjob_session session;

// The initial-exec model needs no function of glibc's loader, which musl lacks.
static _Thread_local const struct offload *running __attribute__((tls_model("initial-exec")));

// A probe that finds nothing makes the MPI progress, and one that finds something takes nothing away.
static bool make_mpi_progress(int64_t idle_ns) {
    bool constant = requests_may_be_active() || idle_ns >= CONSTANT_PROGRESS_NS;
    if (running == NULL || (!constant && idle_ns < FIRST_PROGRESS_NS)) {
        return false;
    }
    int found = 1;
    for (int tag = MAX_TAG; found && tag >= 0; tag--) {
        found = 0;
        pmpi.Iprobe(running->rank, tag, running->mpi_comm, &found, abi.status_ignore);
    }
    return constant;
}

static int open_session(void) {
    TRY(commjob_open_rank(record_job_rank(), &session));
    AUTO_RELEASE struct session *opened = session_acquire(session);
    opened->waiter.on_idle = make_mpi_progress;
    return COMMJOB_OK;
}

static enum obstacle prepare(struct vote *vote) {
    if (vote->job_rank < 0) {
        return NOT_A_RANK;
    }
    for (size_t i = 0; i < sizeof GPU_RUNTIMES / sizeof *GPU_RUNTIMES; i++) {
        if (symbols_file_is_loaded(GPU_RUNTIMES[i])) {
            return HAS_GPU;
        }
    }
    pthread_mutex_lock(&session_lock);
    int result = session.id == 0 ? open_session() : COMMJOB_OK;
    pthread_mutex_unlock(&session_lock);
    const commjob_job *job = NULL;
    if (result != COMMJOB_OK || commjob_describe(session, &job) != COMMJOB_OK) {
        log_line("%s", commjob_error_message());
        return NO_SESSION;
    }
    while (vote->pod + 1 < job->pod_count && job->pods[vote->pod + 1]->first_rank <= job->rank) {
        vote->pod++;
    }
    return NO_OBSTACLE;
}

// Nonblocking, so that it cannot match a blocking collective of a rank that runs without this library.
static void exchange(word comm, const struct vote *own, struct vote *all) {
    word request = 0;
    if (pmpi.Iallgather(own, sizeof *own, abi.byte, all, sizeof *own, abi.byte, comm, &request) != ABI_SUCCESS ||
        pmpi.Wait(&request, abi.status_ignore) != ABI_SUCCESS) {
        log_line("%s", "the ranks cannot agree on who runs their collectives, because MPI_Iallgather has failed");
        abort();
    }
}

// Says once why collectives stay with the MPI.
static bool all_agree(const struct vote *votes, int rank, int size, const char *name) {
    static atomic_flag told = ATOMIC_FLAG_INIT;
    for (int other = 0; other < size; other++) {
        int obstacle = votes[other].min_bytes == votes[0].min_bytes ? votes[other].obstacle : OTHER_SETTINGS;
        if (obstacle != NO_OBSTACLE) {
            if (rank == 0 && !atomic_flag_test_and_set(&told)) {
                log_line("the image's MPI runs all collectives on %s, because its rank %d %s", name, other,
                         OBSTACLES[obstacle]);
            }
            return false;
        }
    }
    return true;
}

static int compare_ints(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static enum placement placement_of(const struct vote *votes, int size, int *scratch) {
    for (int rank = 0; rank < size; rank++) {
        scratch[rank] = votes[rank].pod;
    }
    qsort(scratch, (size_t)size, sizeof *scratch, compare_ints);
    int pods = 1;
    for (int i = 1; i < size; i++) {
        pods += scratch[i] != scratch[i - 1];
    }
    if (pods == 1) {
        return ONE_POD;
    }
    // The sidecar gains by combining a pod's ranks, so one pod with two ranks among many with one is not enough.
    return size >= 2 * pods ? SHARED_PODS : ONE_RANK_PER_POD;
}

static enum obstacle create(struct offload *offload, const struct vote *votes, int size, int *job_ranks) {
    for (int rank = 0; rank < size; rank++) {
        job_ranks[rank] = votes[rank].job_rank;
    }
    char tag[64];
    (void)snprintf(tag, sizeof tag, "MPI communicator %d.%lld", votes[0].process, (long long)votes[0].serial);
    if (commjob_comm_create(session, (commjob_group){size, job_ranks}, tag, &offload->comm) != COMMJOB_OK ||
        commjob_comm_set_timeout(offload->comm, TIMEOUT_MS) != COMMJOB_OK) {
        return NO_COMMUNICATOR;
    }
    return NO_OBSTACLE;
}

void offload_open(struct offload *offload, word mpi_comm, int rank, int size, const char *name) {
    static _Atomic int64_t serial;
    *offload = (struct offload){.state = OFFLOAD_REFUSED, .mpi_comm = mpi_comm, .rank = rank};
    struct vote *votes = calloc((size_t)size, sizeof *votes);
    int *scratch = calloc((size_t)size, sizeof *scratch);
    if (votes == NULL || scratch == NULL) {
        log_line("%s", "this process is out of memory");
        abort();
    }
    struct vote own = {
        .job_rank = record_job_rank(), .process = getpid(), .serial = ++serial, .min_bytes = settings.min_bytes};
    own.obstacle = prepare(&own);
    exchange(mpi_comm, &own, votes);
    if (all_agree(votes, rank, size, name)) {
        offload->placement = placement_of(votes, size, scratch);
        own.obstacle = create(offload, votes, size, scratch);
        exchange(mpi_comm, &own, votes);
        if (all_agree(votes, rank, size, name)) {
            offload->state = OFFLOAD_OPEN;
        } else {
            offload_close(offload);
        }
    }
    free(votes);
    free(scratch);
}

int offload_run(const struct offload *offload, const struct operation *operation) {
    running = offload;
    int result = operation_run_on(offload->comm, operation, 1, completion_of(NULL, NULL));
    running = NULL;
    return result;
}

void offload_close(struct offload *offload) {
    if (offload->comm.id != 0) {
        commjob_comm_close(offload->comm);
        offload->comm.id = 0;
    }
}

void offload_shut_down(void) {
    pthread_mutex_lock(&session_lock);
    if (session.id != 0) {
        commjob_close(session);
        session.id = 0;
    }
    pthread_mutex_unlock(&session_lock);
}
