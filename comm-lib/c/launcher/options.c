#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

static bool take_text(const char *word, const char *flag, const char **value) {
    if (strncmp(word, flag, strlen(flag)) != 0) {
        return false;
    }
    *value = word + strlen(flag);
    return true;
}

static bool take_count(const char *word, const char *flag, int *value) {
    const char *text = NULL;
    return take_text(word, flag, &text) && parse_count(text, value);
}

static bool take_switch(const char *word, const char *flag, bool *value) {
    if (strcmp(word, flag) != 0) {
        return false;
    }
    *value = true;
    return true;
}

static bool take_once(const char *word, struct options *options) {
    const char *which = NULL;
    if (!take_text(word, "--once=", &which)) {
        return false;
    }
    options->once = true;
    options->first_pod = strcmp(which, "first") == 0;
    return true;
}

static bool take(const char *word, struct options *options) {
    const char *applied = NULL;
    return take_text(word, DEFAULT_FLAG, &applied) || take_text(word, CHECK_FLAG, &applied) ||
           take_text(word, "--dir=", &options->directory) || take_text(word, "--master-name=", &options->master_name) ||
           take_text(word, "--termination-log=", &options->termination_log) ||
           take_count(word, "--first-rank=", &options->first_rank) || take_count(word, "--ranks=", &options->ranks) ||
           take_switch(word, "--per-pod", &options->per_pod) || take_switch(word, "--local", &options->local) ||
           take_switch(word, "--mpi-collectives", &options->mpi_collectives) || take_once(word, options);
}

static char **check_among(char **flags, int count) {
    char **words = (char **)resize(NULL, (size_t)(count + 1) * sizeof *words);
    char **next = words;
    for (int i = 0; i < count; i++) {
        if (strncmp(flags[i], CHECK_FLAG, strlen(CHECK_FLAG)) == 0) {
            *next++ = flags[i] + strlen(CHECK_FLAG);
        }
    }
    *next = NULL;
    return words;
}

struct options options_parse(int argc, char **argv) {
    struct options options = {.master_name = ""};
    int next = 1;
    while (next < argc && take(argv[next], &options)) {
        next++;
    }
    int least_words = options.once && !options.first_pod ? 0 : 1;
    if (next + least_words >= argc || strcmp(argv[next], "--") != 0 || options.directory == NULL ||
        options.ranks < (options.once ? 0 : 1) || options.ranks > MAX_RANKS) {
        dprintf(STDERR_FILENO, "commjob-launch is started by the operator or by commjob run, not by hand\n");
        _exit(2);
    }
    options.check = check_among(argv, next);
    options.command = argv + next + 1;
    const char *prefix = getenv("COMMJOB_PREFIX_OUTPUT");
    options.prefix = prefix != NULL && (strcmp(prefix, "1") == 0 || strcmp(prefix, "true") == 0);
    return options;
}
