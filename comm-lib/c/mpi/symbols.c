#include "symbols.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct loaded_file {
    int to_skip;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct loaded_file *file = argument;
    if (file->to_skip-- > 0) {
        return 0;
    }
    (void)snprintf(file->path, sizeof file->path, "%s", info->dlpi_name == NULL ? "" : info->dlpi_name);
    return 1;
}

// One at a time, since dlopen() must not be called from inside dl_iterate_phdr().
static bool get_loaded_file(int index, struct loaded_file *file) {
    file->to_skip = index;
    return dl_iterate_phdr(copy_path, file) != 0;
}

const char *symbols_file_of(const void *address) {
    Dl_info info;
    return address != NULL && dladdr(address, &info) != 0 && info.dli_fname != NULL ? info.dli_fname : "";
}

// Python loads MPI with RTLD_LOCAL, where RTLD_NEXT does not look.
static void *find_in_local_files(const char *name) {
    static const char own_variable;
    const char *own_file = symbols_file_of(&own_variable);
    struct loaded_file file;
    // File 0 is the executable, whose definition would call this library again.
    for (int index = 1; get_loaded_file(index, &file); index++) {
        void *library = file.path[0] == '\0' ? NULL : dlopen(file.path, RTLD_LAZY | RTLD_NOLOAD);
        void *found = library == NULL ? NULL : dlsym(library, name);
        if (found != NULL && strcmp(symbols_file_of(found), own_file) != 0) {
            return found; // The file stays open, so that the address stays valid.
        }
        if (library != NULL) {
            dlclose(library);
        }
    }
    return NULL;
}

void *symbols_find(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    found = found == NULL ? find_in_local_files(name) : found;
    dlerror(); // The program must not find this library's failures there.
    return found;
}

void *symbols_find_variable(const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    return found == NULL ? symbols_find(name) : found;
}

bool symbols_file_is_loaded(const char *prefix) {
    struct loaded_file file;
    for (int index = 0; get_loaded_file(index, &file); index++) {
        const char *slash = strrchr(file.path, '/');
        if (strncmp(slash == NULL ? file.path : slash + 1, prefix, strlen(prefix)) == 0) {
            return true;
        }
    }
    return false;
}
