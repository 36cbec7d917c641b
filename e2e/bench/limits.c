// Times the lower bounds that no library can beat, by the method in docs/performance.md.
//
//   limits socket|proxy|memcpy WARMUP_MS BYTES...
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
    const size_t bytes = sizeof *proxy + 2 * (size_t)(largest + BATCH_BYTES);
    proxy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(proxy != MAP_FAILED, "mmap");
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

enum { FIRST_SIZE_ARGUMENT = 3 };

static void measure(long bytes, double warm_up_micros) {
    const long iterations = iterations_for(bytes);
    const long batch = batch_for(bytes);
    char *inputs = proxy == NULL ? allocate(2 * batch * bytes) : proxy->buffers;
    char *outputs = inputs + batch * bytes;
    long wrong = 0;
    const double warm_at = now_micros() + warm_up_micros;
    do {
        run_round(inputs, outputs, bytes, batch, &wrong);
    } while (either_is_before(warm_at));

    static double micros[MAX_ITERATIONS];
    int rounds = 0;
    const double end_at = now_micros() + TIMED_MICROS;
    for (long done = 0; done < iterations && (rounds < MIN_ITERATIONS || either_is_before(end_at)); done += batch) {
        micros[rounds++] = run_round(inputs, outputs, bytes, least(batch, iterations - done), &wrong);
    }
    wrong = (long)greater_of_both((double)wrong);
    if (reports) {
        report("allreduce", bytes, micros, rounds, wrong);
    }
    if (proxy == NULL) {
        free(inputs);
    }
}

static long size_at(char **argv, int index) {
    return clamp(strtol(argv[index], NULL, 10), 1, 1L << 40);
}

int main(int argc, char **argv) {
    const bool proxied = argc > 1 && strcmp(argv[1], "proxy") == 0;
    const bool connected = proxied || (argc > 1 && strcmp(argv[1], "socket") == 0);
    if (argc <= FIRST_SIZE_ARGUMENT || (!connected && strcmp(argv[1], "memcpy") != 0)) {
        (void)fputs("usage: limits socket|proxy|memcpy WARMUP_MS BYTES...\n", stderr);
        return EXIT_FAILURE;
    }
    if (connected) {
        connect_to_a_child();
    }
    if (proxied) {
        long largest = 0;
        for (int i = FIRST_SIZE_ARGUMENT; i < argc; i++) {
            largest = size_at(argv, i) > largest ? size_at(argv, i) : largest;
        }
        start_proxy(largest);
    }
    for (int i = FIRST_SIZE_ARGUMENT; i < argc; i++) {
        const int factor = i == FIRST_SIZE_ARGUMENT ? FIRST_WARM_UP_FACTOR : 1;
        measure(size_at(argv, i), strtod(argv[2], NULL) * 1e3 * factor);
    }
    if (connected && reports) {
        wait(NULL);
    }
    return EXIT_SUCCESS;
}
