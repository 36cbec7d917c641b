// Times the lower bounds that no library can beat, by the method in docs/performance.md.
//
//   limits socket|proxy|memcpy LARGEST_BYTES TURNS_FOLDER
//
// socket: two processes send each other the bytes at once over loopback TCP, as two pods must in an allreduce.
// proxy: the same, but each hands its call to another process through shared memory, as a rank does to its sidecar.
// memcpy: one process copies them.
#define _GNU_SOURCE
#include "method.h"
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// Writing more at once lets the data leave the cache before the peer reads it.
enum { LONGEST_WRITE = 256 << 10 };

struct proxy {
    sem_t turn_begun;
    _Atomic bool in_turn;
    _Atomic bool busy;
    const void *input;
    void *output;
    long bytes;

    _Alignas(CACHE_LINE) char buffers[];
};

static struct proxy *proxy;
static int peer = -1;
static bool reports = true;

static void connect_to_a_child(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const int near = socket(AF_INET, SOCK_STREAM, 0);
    require(listener >= 0 && near >= 0, "socket");
    require(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0, "listen");
    require(getsockname(listener, (struct sockaddr *)&address, &length) == 0, "getsockname");
    require(connect(near, (struct sockaddr *)&address, length) == 0, "connect");
    const int far = accept(listener, NULL, NULL);
    require(far >= 0, "accept");
    const pid_t child = fork();
    require(child >= 0, "fork");
    reports = child != 0;
    peer = reports ? near : far;
    close(reports ? far : near);
    close(listener);
    const int on = 1;
    require(setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "setsockopt");
}

static long moved(ssize_t result) {
    require(result > 0 || (result < 0 && errno == EAGAIN), "the connection");
    return result < 0 ? 0 : result;
}

// Without a peer, this is a memory copy.
static void exchange(const void *input, void *output, long bytes) {
    if (peer < 0) {
        memcpy(output, input, (size_t)bytes);
        return;
    }
    for (long sent = 0, received = 0; sent < bytes || received < bytes;) {
        const long before = sent + received;
        if (sent < bytes) {
            const size_t length = (size_t)least(bytes - sent, LONGEST_WRITE);
            sent += moved(send(peer, (const char *)input + sent, length, MSG_DONTWAIT | MSG_NOSIGNAL));
        }
        if (received < bytes) {
            received += moved(recv(peer, (char *)output + received, (size_t)(bytes - received), MSG_DONTWAIT));
        }
        if (sent + received == before) {
            sched_yield();
        }
    }
}

static void start_proxy(long largest) {
    const size_t bytes = sizeof *proxy + 2 * (size_t)largest;
    proxy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(proxy != MAP_FAILED && sem_init(&proxy->turn_begun, 1, 0) == 0, "shared memory");
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child != 0) {
        return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;; sched_yield()) {
        if (proxy->busy) {
            exchange(proxy->input, proxy->output, proxy->bytes);
            proxy->busy = false;
        } else if (!proxy->in_turn) {
            sem_wait(&proxy->turn_begun);
        }
    }
}

static void call(const void *input, void *output, long bytes) {
    if (proxy == NULL) {
        exchange(input, output, bytes);
        return;
    }
    proxy->input = input;
    proxy->output = output;
    proxy->bytes = bytes;
    for (proxy->busy = true; proxy->busy;) {
        sched_yield();
    }
}

// This also acts as a barrier.
static double greater_of_both(double own) {
    double other = 0;
    exchange(&own, &other, sizeof own);
    return own > other ? own : other;
}

static bool either_is_before(double micros) {
    return greater_of_both(micros - now_micros()) > 0;
}

static double run_round(char *inputs, char *outputs, long bytes, long calls, long *wrong) {
    static int rounds_run;
    memset(inputs, ++rounds_run, (size_t)(calls * bytes));
    greater_of_both(0);
    const double start = now_micros();
    for (long i = 0; i < calls; i++) {
        call(inputs + (i * bytes), outputs + (i * bytes), bytes);
    }
    const double micros = greater_of_both(now_micros() - start);
    *wrong += memcmp(inputs, outputs, (size_t)(calls * bytes)) != 0;
    return micros / (double)calls;
}

static void take_turn(char *inputs, const struct turn *turn) {
    const long batch = batch_for(turn->bytes);
    static double micros[MAX_SAMPLES];
    int samples = 0;
    long wrong = 0;
    const double end_at = now_micros() + turn->micros;
    if (proxy != NULL) {
        proxy->in_turn = true;
        sem_post(&proxy->turn_begun);
    }
    do {
        micros[samples++] = run_round(inputs, inputs + (batch * turn->bytes), turn->bytes, batch, &wrong);
    } while (samples < MAX_SAMPLES && either_is_before(end_at));
    if (proxy != NULL) {
        proxy->in_turn = false;
    }
    wrong = (long)greater_of_both((double)wrong);
    if (reports) {
        report(micros, samples, wrong);
    }
}

int main(int argc, char **argv) {
    const bool proxied = argc > 1 && strcmp(argv[1], "proxy") == 0;
    const bool connected = proxied || (argc > 1 && strcmp(argv[1], "socket") == 0);
    if (argc != 4 || (!connected && strcmp(argv[1], "memcpy") != 0)) {
        (void)fputs("usage: limits socket|proxy|memcpy LARGEST_BYTES TURNS_FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    const long largest = clamp(strtol(argv[2], NULL, 10), BATCH_BYTES, INT32_MAX);
    if (connected) {
        connect_to_a_child();
    }
    if (proxied) {
        start_proxy(largest);
    }
    char *buffers = proxied ? proxy->buffers : allocate(2 * largest);
    FILE *turns = open_turns(argv[3], reports ? 0 : 1);
    for (struct turn turn; next_turn(turns, &turn);) {
        require(turn.bytes <= largest, "a size above the largest");
        take_turn(buffers, &turn);
    }
    (void)fclose(turns);
    if (!proxied) {
        free(buffers);
    }
    if (connected && reports) {
        wait(NULL);
    }
    return EXIT_SUCCESS;
}
