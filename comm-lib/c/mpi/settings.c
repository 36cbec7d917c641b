#include "settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"

struct settings settings;

static bool has_value(const char *name, const char *value) {
    const char *text = getenv(name);
    return text != NULL && strcmp(text, value) == 0;
}

static int64_t read_min_bytes(void) {
    const char *text = getenv("COMMJOB_MPI_MIN_BYTES");
    if (text == NULL || *text == '\0') {
        return -1;
    }
    char *end = NULL;
    errno = 0;
    long bytes = strtol(text, &end, 10);
    if (*end != '\0' || bytes < 0 || errno != 0) {
        log_line("COMMJOB_MPI_MIN_BYTES must be a whole number of bytes, but is \"%.100s\"", text);
        exit(EXIT_FAILURE);
    }
    return bytes;
}

void settings_read(void) {
    settings.collectives = has_value("COMMJOB_MPI_COLLECTIVES", "true");
    settings.record_calls = !has_value("COMMJOB_MPI_RECORD", "false");
    settings.min_bytes = settings.collectives ? read_min_bytes() : -1;
}
