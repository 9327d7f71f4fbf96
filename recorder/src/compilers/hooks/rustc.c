// Lets a stable rustc accept -Z self-profile, and nothing else that is unstable.
//
// rustc reads RUSTC_BOOTSTRAP first to check its flags, and again to decide which language features
// it allows. The second answer goes into the crate's hash, so really setting the variable would
// change the output, and would let build scripts find nightly features. Here only the first reading
// finds it set.

#include "../../preload/text.h"

extern char **environ;

char *getenv(const char *name) {
    static int has_been_read;
    if (equal(name, "RUSTC_BOOTSTRAP") && !has_been_read) {
        has_been_read = 1;
        return "1";
    }
    return variable(environ, name);
}

// The programs that rustc starts must not load this. The wrapper has put it last in the list.
__attribute__((constructor)) static void start(void) {
    char *last_colon = 0;
    for (char *letter = variable(environ, "LD_PRELOAD"); letter && *letter; letter++)
        if (*letter == ':') last_colon = letter;
    if (last_colon) *last_colon = 0;
}
