/* Keeps many processes alive that have each run generated code and named it in a perf map, and runs
 * a command meanwhile. The arguments are their number and the command. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

/* Counts its argument down to zero. */
#if defined(__x86_64__)
static const unsigned char countdown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const unsigned countdown[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

static void generate_and_wait(int ready, int end) {
    char path[64], byte = 0;
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, countdown, sizeof countdown);
    __builtin___clear_cache(code, code + sizeof countdown);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx countdown\n", (unsigned long)code, sizeof countdown);
    fclose(map);
    while (cpu_microseconds() < 6000) {
        ((void (*)(long))code)(200000);
    }
    if (write(ready, &byte, 1) != 1 || read(end, &byte, 1) != 0) {
        abort();
    }
    unlink(path);
    _exit(0);
}

int main(int argc, char **argv) {
    int ready[2], end[2];
    char byte;
    if (argc < 3 || pipe(ready) || pipe(end)) {
        return 2;
    }
    for (long count = atol(argv[1]); count > 0; count--) {
        if (fork() == 0) {
            close(end[1]);
            generate_and_wait(ready[1], end[0]);
        }
        if (read(ready[0], &byte, 1) != 1) {
            return 1;
        }
    }
    if (fork() == 0) {
        execv(argv[2], argv + 2);
        _exit(127);
    }
    wait(NULL);
    close(end[1]);
    while (wait(NULL) > 0) {
    }
    return 0;
}
