#include "mpi_command.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

// Together these bound the time that a start spends here.
enum { MAX_SCRIPT_DEPTH = 2, MAX_SCRIPT_BYTES = 64 * 1024, MAX_WORDS = 1000, MAX_ELF_ENTRIES = 512 };

static const char SEPARATORS[] = " \t\r\n;&|()<>\"'`=";

// Those of Open MPI, of MPICH and its relatives, of the standard ABI, and their Fortran and C++ bindings.
static const char *const MPI_LIBRARIES[] = {"libmpi.so", "libmpi_", "libmpich", "libmpifort", "libmpicxx"};

static const char *const LAUNCHERS[] = {"mpirun", "mpiexec", "orterun", "prterun", "horovodrun", "deepspeed", "srun"};

static bool read_at(int fd, void *target, size_t bytes, uint64_t offset) {
    return offset <= LONG_MAX && pread(fd, target, bytes, (off_t)offset) == (ssize_t)bytes;
}

// Finds the first segment of a type. For PT_LOAD, it must hold the address.
static bool find_segment(int fd, const Elf64_Ehdr *header, uint32_t type, uint64_t address, Elf64_Phdr *segment) {
    for (size_t i = 0; i < header->e_phnum && i < MAX_ELF_ENTRIES; i++) {
        if (read_at(fd, segment, sizeof *segment, header->e_phoff + i * sizeof *segment) && segment->p_type == type &&
            (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz)) {
            return true;
        }
    }
    return false;
}

static bool is_mpi_library(int fd, uint64_t name_offset) {
    char name[16] = "";
    (void)read_at(fd, name, sizeof name - 1, name_offset);
    for (size_t i = 0; i < sizeof MPI_LIBRARIES / sizeof *MPI_LIBRARIES; i++) {
        if (strncmp(name, MPI_LIBRARIES[i], strlen(MPI_LIBRARIES[i])) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_linked_with_mpi(int fd, const Elf64_Ehdr *header) {
    Elf64_Phdr segment;
    Elf64_Dyn entries[MAX_ELF_ENTRIES];
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || !find_segment(fd, header, PT_DYNAMIC, 0, &segment) ||
        segment.p_filesz > sizeof entries || !read_at(fd, entries, segment.p_filesz, segment.p_offset)) {
        return false;
    }
    size_t count = segment.p_filesz / sizeof *entries;
    uint64_t strings = 0;
    for (size_t i = 0; i < count; i++) {
        strings = entries[i].d_tag == DT_STRTAB ? entries[i].d_un.d_ptr : strings;
    }
    if (!find_segment(fd, header, PT_LOAD, strings, &segment)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (entries[i].d_tag == DT_NEEDED &&
            is_mpi_library(fd, strings - segment.p_vaddr + segment.p_offset + entries[i].d_un.d_val)) {
            return true;
        }
    }
    return false;
}

// Opening a named pipe or a device could disturb it.
static int open_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static int open_word(const char *word) {
    int fd = open_regular(word);
    const char *path = strchr(word, '/') == NULL ? getenv("PATH") : NULL;
    char *folders = path == NULL ? NULL : format("%s", path);
    for (char *rest = folders; fd < 0 && rest != NULL;) {
        char *candidate = format("%s/%s", strsep(&rest, ":"), word);
        fd = open_regular(candidate);
        free(candidate);
    }
    free(folders);
    return fd;
}

static bool has_suffix(const char *word, const char *suffix) {
    return strlen(word) > strlen(suffix) && strcmp(word + strlen(word) - strlen(suffix), suffix) == 0;
}

struct search {
    struct mpi_command found;
    int words_left;
};

static void note_program(struct search *search, const char *word) {
    if (search->found.program == NULL) {
        search->found.program = format("%s", word);
    }
}

// Returns the file's text if it is a script in another language than Python, and otherwise NULL.
static char *examine_file(struct search *search, int fd, const char *name) {
    Elf64_Ehdr header;
    if (read_at(fd, &header, sizeof header, 0) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
        if (is_linked_with_mpi(fd, &header)) {
            note_program(search, name);
        }
        return NULL;
    }
    char start[3] = "";
    bool is_python = has_suffix(name, ".py");
    if (!is_python && !has_suffix(name, ".sh") && (!read_at(fd, start, 2, 0) || strcmp(start, "#!") != 0)) {
        return NULL;
    }
    char *text = resize(NULL, MAX_SCRIPT_BYTES + 1);
    ssize_t length = pread(fd, text, MAX_SCRIPT_BYTES, 0);
    text[length < 0 ? 0 : length] = '\0';
    if (strstr(text, "mpi4py") != NULL) {
        note_program(search, name);
    }
    if (is_python) {
        free(text);
        return NULL;
    }
    return text;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
static void examine_text(struct search *search, char *text, int depth) {
    for (size_t i = 0; i < sizeof LAUNCHERS / sizeof *LAUNCHERS; i++) {
        search->found.launcher = search->found.launcher || strstr(text, LAUNCHERS[i]) != NULL;
    }
    char *rest = NULL;
    for (char *word = strtok_r(text, SEPARATORS, &rest); word != NULL && search->words_left-- > 0;
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        if (strncmp(word, "mpi4py", strlen("mpi4py")) == 0) {
            note_program(search, word);
        }
        int fd = *word == '-' ? -1 : open_word(word);
        if (fd >= 0) {
            char *script = examine_file(search, fd, word);
            close(fd);
            if (script != NULL && depth < MAX_SCRIPT_DEPTH) {
                examine_text(search, script, depth + 1);
            }
            free(script);
        }
    }
}

struct mpi_command mpi_command_examine(char *const *command) {
    struct search search = {.words_left = MAX_WORDS};
    for (char *const *word = command; *word != NULL; word++) {
        char *text = format("%s", *word);
        examine_text(&search, text, 0);
        free(text);
    }
    return search.found;
}
