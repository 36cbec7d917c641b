#include "lone_ranks.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "support.h"

// A program's libraries, and a script's imports, are named near its start.
enum { SEARCHED_BYTES = 4 << 20, MAX_WORDS = 256, MAX_SCRIPT_DEPTH = 1 };

struct search {
    char *program; // the first that uses MPI, or NULL
    bool launcher;
    int words;
};

static bool is_launcher(const char *word) {
    static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun", "horovodrun", "deepspeed", "srun"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strstr(word, names[i]) != NULL) {
            return true;
        }
    }
    return false;
}

// Only a regular file is opened, since opening a pipe or a device has effects.
static int open_regular(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static int open_command(const char *word) {
    int file = open_regular(word);
    const char *path = getenv("PATH");
    char *folders = format("%s", path == NULL || strchr(word, '/') != NULL ? "" : path);
    for (char *rest = folders; file < 0 && rest != NULL && *rest != '\0';) {
        char *candidate = format("%s/%s", strsep(&rest, ":"), word);
        file = open_regular(candidate);
        free(candidate);
    }
    free(folders);
    return file;
}

// Returns the file's text if it is a shell script, and otherwise NULL.
static char *examine(struct search *search, const char *word) {
    static const char library[] = "\0libmpi";
    int file = open_command(word);
    if (file < 0) {
        return NULL;
    }
    char *start = resize(NULL, SEARCHED_BYTES + 1);
    ssize_t count = read(file, start, SEARCHED_BYTES);
    close(file);
    size_t length = count < 0 ? 0 : (size_t)count;
    start[length] = '\0';
    const char *suffix = strrchr(word, '.');
    bool python = suffix != NULL && strcmp(suffix, ".py") == 0;
    bool linked = strncmp(start, ELFMAG, SELFMAG) == 0 && memmem(start, length, library, sizeof library - 1) != NULL;
    if (search->program == NULL && (linked || (python && strstr(start, "mpi4py") != NULL))) {
        search->program = format("%s", word);
    }
    if (!python && (strncmp(start, "#!", 2) == 0 || (suffix != NULL && strcmp(suffix, ".sh") == 0))) {
        return start;
    }
    free(start);
    return NULL;
}

static void search_text(struct search *search, char *text, int depth) { // NOLINT(misc-no-recursion)
    search->launcher = search->launcher || is_launcher(text);
    for (char *rest = text; rest != NULL && !search->launcher && search->words < MAX_WORDS;) {
        const char *word = strsep(&rest, " \t\n;&|()\"'");
        search->words += *word != '\0';
        char *script = *word == '\0' ? NULL : examine(search, word);
        if (script != NULL && depth < MAX_SCRIPT_DEPTH) {
            search_text(search, script, depth + 1);
        }
        free(script);
    }
}

void lone_ranks_warn(const struct options *options) {
    struct search search = {0};
    for (char **word = options->command; *word != NULL; word++) {
        char *text = format("%s", *word);
        search_text(&search, text, 0);
        free(text);
    }
    if (search.program != NULL && !search.launcher) {
        char *line = format("commjob: warning: %.200s uses MPI, and with launch PerPod each of its processes is an MPI "
                            "world of one rank; launch PerRank makes the job one world\n",
                            search.program);
        output_add(options, STDERR_FILENO, line, strlen(line), LINE_ENDED);
        free(line);
    }
    free(search.program);
}
