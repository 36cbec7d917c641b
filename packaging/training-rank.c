// What MPI_Init and MPI_Finalize ask of a sidecar, first by PMIx and then by PMI. packaging/train needs no MPI for it.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

// The library's package has no header. Its structures are opaque here, and none is larger than this.
struct opaque {
    uint64_t words[128];
};
enum { PMIX_BOOL = 1, PMIX_STRING = 3, PMIX_GLOBAL = 3 };
int PMIx_Init(struct opaque *self, void *infos, size_t count);
int PMIx_Value_load(struct opaque *value, const void *data, uint16_t type);
int PMIx_Info_load(struct opaque *info, const char *key, const void *data, uint16_t type);
int PMIx_Put(uint8_t scope, const char *key, struct opaque *value);
int PMIx_Commit(void);
int PMIx_Fence(void *ranks, size_t rank_count, struct opaque *infos, size_t count);
int PMIx_Finalize(void *infos, size_t count);

static void require(bool done, const char *step) {
    if (!done) {
        (void)fprintf(stderr, "training-rank: %s failed\n", step);
        exit(1);
    }
}

static void speak_pmix(void) {
    struct opaque self;
    struct opaque address = {0};
    struct opaque collect = {0};
    bool yes = true;
    require(PMIx_Init(&self, NULL, 0) == 0, "PMIx_Init");
    PMIx_Value_load(&address, "address", PMIX_STRING);
    require(PMIx_Put(PMIX_GLOBAL, "key", &address) == 0 && PMIx_Commit() == 0, "PMIx_Put");
    PMIx_Info_load(&collect, "pmix.collect", &yes, PMIX_BOOL);
    require(PMIx_Fence(NULL, 0, &collect, 1) == 0, "PMIx_Fence");
    require(PMIx_Finalize(NULL, 0) == 0, "PMIx_Finalize");
}

static void await_answer(FILE *sidecar, const char *start) {
    char line[2048];
    do {
        require(fgets(line, sizeof line, sidecar) != NULL, start);
    } while (strncmp(line, start, strlen(start)) != 0);
}

static void speak_pmi(const char *port, const char *id) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
                                  .sin_port = htons((uint16_t)strtol(port, NULL, 10))};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    require(connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    FILE *sidecar = fdopen(connection, "r");
    require(sidecar != NULL, "fdopen");
    dprintf(connection, "cmd=initack pmiid=%s\ncmd=put key=%s value=address\ncmd=barrier_in\n", id, id);
    await_answer(sidecar, "cmd=barrier_out");
    dprintf(connection, "cmd=get key=%s\ncmd=get key=PMI_process_mapping\ncmd=finalize\n", id);
    await_answer(sidecar, "cmd=finalize_ack");
    (void)fclose(sidecar);
}

int main(void) {
    const char *host_and_port = getenv("PMI_PORT");
    const char *port = host_and_port == NULL ? NULL : strchr(host_and_port, ':');
    const char *id = getenv("PMI_ID");
    if (port == NULL || id == NULL) {
        (void)fputs("training-rank: run it in a CommJob\n", stderr);
        return 1;
    }
    speak_pmix();
    speak_pmi(port + 1, id);
    return 0;
}
