// Prints what commjob_open() finds in the environment, without connecting: rank, attempt, socket and world size.
#include <stdio.h>

#include "base/error.h"
#include "channel.h"
#include "channel/environment.h"

static int print_environment(void) {
    struct environment environment;
    int rank = 0;
    TRY(environment_read(&environment));
    TRY(environment_rank(&rank));
    printf("%d %d %s/" CHANNEL_FILES_SOCKET " ", rank, environment.attempt, environment.directory);
    if (environment.world_size < 0) {
        puts("-");
    } else {
        printf("%d\n", environment.world_size);
    }
    return COMMJOB_OK;
}

int main(void) {
    int result = print_environment();
    if (result != COMMJOB_OK) {
        printf("error %d: %s\n", result, commjob_error_message());
    }
    return 0;
}
