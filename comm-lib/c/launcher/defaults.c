#include "defaults.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "support.h"

enum { MAX_LINE_BYTES = 256 };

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

static void apply(const char *assignment, char **words) {
    char *name = format("%s", assignment);
    char *equals = strchr(name, '=');
    if (equals != NULL) {
        *equals = '\0';
        if (getenv(name) == NULL) {
            char *reference = format("$(%s)", name);
            expand(words, reference, equals + 1);
            expand(environ, reference, equals + 1);
            setenv(name, equals + 1, 1);
            free(reference);
        }
    }
    free(name);
}

void defaults_apply(char **words) {
    for (char **word = words; *word != NULL && strcmp(*word, "--") != 0; word++) {
        if (strncmp(*word, DEFAULT_FLAG, strlen(DEFAULT_FLAG)) == 0) {
            apply(*word + strlen(DEFAULT_FLAG), word + 1);
        }
    }
}

void defaults_apply_place(const char *directory, char **command) {
    char *path = format("%s/place.env", directory);
    FILE *file = fopen(path, "re");
    free(path);
    if (file == NULL) {
        return;
    }
    char line[MAX_LINE_BYTES];
    while (fgets(line, sizeof line, file) != NULL) {
        char *rest = line;
        apply(strsep(&rest, "\n"), command);
    }
    (void)fclose(file);
}
