#include "defaults.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "support.h"

static void expand(char **words, const char *reference, const char *value) {
    for (char **word = words; *word != NULL; word++) {
        size_t from = 0;
        for (const char *found = strstr(*word, reference); found != NULL; found = strstr(*word + from, reference)) {
            int before = (int)(found - *word);
            from = (size_t)before + strlen(value);
            *word = format("%.*s%s%s", before, *word, value, found + strlen(reference));
        }
    }
}

void defaults_apply(char **words) {
    for (char **word = words; *word != NULL && strcmp(*word, "--") != 0; word++) {
        if (strncmp(*word, DEFAULT_FLAG, strlen(DEFAULT_FLAG)) != 0) {
            continue;
        }
        char *name = format("%s", *word + strlen(DEFAULT_FLAG));
        char *equals = strchr(name, '=');
        if (equals != NULL) {
            *equals = '\0';
            if (getenv(name) == NULL) {
                char *reference = format("$(%s)", name);
                expand(word + 1, reference, equals + 1);
                expand(environ, reference, equals + 1);
                setenv(name, equals + 1, 1);
                free(reference);
            }
        }
        free(name);
    }
}
