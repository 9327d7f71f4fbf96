// Moves the trace of a clang before version 16 to the file that PERFOLIO_TIMINGS names.
//
// Such a clang writes its trace beside its output, with the extension .json, over any file of that
// name. It is the only such file that the compiler proper makes.

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../preload/text.h"


static int is_json(const char *path) {
    for (; *path; path++)
        if (equal(path, ".json")) return 1;
    return 0;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int makes_file = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    int mode = makes_file ? va_arg(rest, int) : 0;
    va_end(rest);
    const char *timings = variable(environ, "PERFOLIO_TIMINGS");
    if (timings && (flags & O_CREAT) && is_json(path)) {
        int file = syscall(SYS_openat, AT_FDCWD, timings, flags, mode);
        if (file >= 0) return file;
        // The recording is over, and its folder is gone.
        path = "/dev/null";
    }
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

// A C library may have defined this name as the other.
#undef open64
int open64(const char *path, int flags, ...) __attribute__((alias("open")));
