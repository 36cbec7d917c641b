#include "request.h"

#include <string.h>

#include "support.h"

static const char *const WITH_VALUE = "BbcDEeFIiJLlmOoPpQRSWw";
// Forwarding, going to the background, subsystems and queries.
static const char *const UNSUPPORTED = "DfGLNOQRsVWw";

// Returns the first word after the options.
static char **skip_options(char **word, struct request *request) {
    while (*word != NULL && **word == '-') {
        const char *letter = *word++ + 1;
        if (strcmp(letter, "-") == 0) {
            break;
        }
        for (; *letter != '\0'; letter++) {
            request->no_input |= *letter == 'n';
            if (strchr(UNSUPPORTED, *letter) != NULL) {
                request->unsupported = *letter;
            }
            if (strchr(WITH_VALUE, *letter) != NULL) {
                word += letter[1] == '\0' && *word != NULL ? 1 : 0;
                break;
            }
        }
    }
    return word;
}

static char *join(char **words) {
    size_t bytes = 1;
    for (char **word = words; *word != NULL; word++) {
        bytes += strlen(*word) + 1;
    }
    char *joined = resize(NULL, bytes);
    char *end = joined;
    *end = '\0';
    for (char **word = words; *word != NULL; word++) {
        end = stpcpy(stpcpy(end, word == words ? "" : " "), *word);
    }
    return joined;
}

struct request request_parse(char **argv) {
    struct request request = {0};
    char **word = skip_options(argv + 1, &request);
    if (*word != NULL) {
        const char *at = strrchr(*word, '@');
        request.host = at == NULL ? *word : at + 1;
        word = skip_options(word + 1, &request);
    }
    request.command = join(word);
    return request;
}
