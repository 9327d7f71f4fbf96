// Hands a compiler that is starting over to the wrapper.
//
// LD_PRELOAD loads this into every program of the job. In all but compilers it compares a few
// letters and returns. LD_AUDIT would catch them sooner, but makes glibc refuse libraries with much
// thread-local data, such as rustc's own.

#include <unistd.h>

#include "../../preload/text.h"

// Only glibc has this, and only glibc gives a constructor the program's arguments.
const char *gnu_get_libc_version(void) __attribute__((weak));

static char *file_name(char *path) {
    char *name = path;
    for (; *path; path++)
        if (*path == '/') name = path + 1;
    return name;
}

// The wrapper's name for this kind of compiler, or null if the program is none.
static char *kind_of(int count, char **arguments) {
    if (count < 2) return 0;
    char *name = file_name(arguments[0]);
    if (equal(arguments[1], "-cc1")) return "clang";
    if (after(name, "rustc")) return "rustc";
    if (after(name, "cc1") || equal(name, "f951")) return "gcc";
    return 0;
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
    char *kind = gnu_get_libc_version ? kind_of(count, arguments) : 0;
    if (!kind) return;
    char program[4096];
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    char *wrapper = variable(environment, "PERFOLIO_COMPILER_WRAPPER");
    if (!wrapper || length <= 0) return;
    program[length] = 0;
    char *wrapped = variable(environment, "PERFOLIO_WRAPPED_COMPILER");
    // A program that was started by naming the loader cannot be started again by its own path.
    if ((wrapped && equal(wrapped, program)) || after(file_name(program), "ld-")) return;

    char *words[5 + count + 1];
    words[0] = "perfolio";
    words[1] = "run-compiler";
    words[2] = kind;
    words[3] = program;
    words[4] = "--";
    for (int at = 0; at <= count; at++) words[5 + at] = arguments[at];
    // If this fails, the compiler goes on as it is.
    execve(wrapper, words, environment);
}

// A program with GCC's address sanitizer refuses to start after a preloaded library, unless told this.
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
