/* Moves code to other memory at the same address, as programs do to get huge pages.
 *
 * usage: moved HOW [LIBRARY]
 *   anonymous, memfd, file   moves `hot`, or the library's `plugin`, to such memory and runs it
 *   unloaded                 unloads the library, and runs generated code where it was
 *   from-memory              loads the library from a file in memory, and runs it
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "spin.h"

#define ALONE_ON_ITS_PAGE __attribute__((noinline, section("moving"), aligned(1 << 16)))
__asm__(".pushsection moving, \"ax\"; .subsection 1; .balign 1 << 16; .popsection");

ALONE_ON_ITS_PAGE void hot(long turns) { churn(turns); }

/* Counts its argument down to zero. */
#ifdef __x86_64__
static const unsigned char countdown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const unsigned countdown[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

static void replace_page(char *page, const char *how, const void *code, size_t length) {
    int file = -1;
    if (strcmp(how, "memfd") == 0) {
        file = memfd_create("text", 0);
    } else if (strcmp(how, "file") == 0) {
        file = open("text", O_RDWR | O_CREAT, 0700);
        unlink("text");
    }
    if (file >= 0 && ftruncate(file, getpagesize()) != 0) {
        abort();
    }
    int flags = MAP_FIXED | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    memcpy(mmap(page, getpagesize(), PROT_READ | PROT_WRITE, flags, file, 0), code, length);
    mprotect(page, getpagesize(), PROT_READ | PROT_EXEC);
    __builtin___clear_cache(page, page + length);
}

int main(int count, char **words) {
    char *how = words[1], path[64];
    void (*run)(long) = hot;
    void *library = NULL;
    if (count > 2) {
        snprintf(path, sizeof path, "%s", words[2]);
        if (strcmp(how, "from-memory") == 0) {
            int file = memfd_create("library", 0);
            sendfile(file, open(path, O_RDONLY), NULL, 1 << 24);
            snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        }
        library = dlopen(path, RTLD_NOW);
        run = dlsym(library, "plugin");
    }
    if (strcmp(how, "unloaded") == 0) {
        dlclose(library);
        replace_page((char *)run, how, countdown, sizeof countdown);
    } else if (strcmp(how, "from-memory") != 0) {
        void *copy = memcpy(malloc(getpagesize()), run, getpagesize());
        replace_page((char *)run, how, copy, getpagesize());
    }
    puts("ready");
    fflush(stdout);
    long end = cpu_microseconds() + (getenv("FOREVER") ? 60000000 : 400000);
    while (cpu_microseconds() < end) {
        run(2000000);
    }
}

#ifdef LIBRARY
ALONE_ON_ITS_PAGE void plugin(long turns) { churn(turns + 1); }
#endif
