/* A tiny just-in-time compiler that follows a script. Each argument is one step:
 *
 *   run        runs the code for 150 ms       pause      sleeps for as long
 *   add=NAME   appends to the perf map        new=NAME   writes the map anew
 *   swap=NAME  renames a new map over it      unlink     deletes the map
 *   load=NAME  writes lines and a load to the jitdump, which is flushed only at exit
 *   move       moves the code                 junk       writes a record of an impossible size
 *   half       writes half of a record        fork       leaves the other steps to a child
 *
 * It lists the maps that it wrote in the file `maps`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

/* Makes a frame, and counts its argument down to zero. */
#if defined(__x86_64__)
static const unsigned char countdown[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
                                          0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#define LOOP_OFFSET 4
#else
static const unsigned countdown[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                     0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#define LOOP_OFFSET 8
#endif

static char *code;
static FILE *dump;

static void place_code(char *at) {
    code = memcpy(at, countdown, sizeof countdown);
    __builtin___clear_cache(code, code + sizeof countdown);
}

static const char *map_path(void) {
    static char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    return path;
}

static void write_map(const char *path, const char *mode, const char *name) {
    FILE *list = fopen("maps", "a"), *map = fopen(path, mode);
    fprintf(list, "%s\n", map_path());
    fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof countdown, name);
    fclose(list);
    fclose(map);
}

static void put32(uint32_t value) { fwrite(&value, sizeof value, 1, dump); }
static void put64(uint64_t value) { fwrite(&value, sizeof value, 1, dump); }

static void open_dump(void) {
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
    uint32_t header[10] = {0x4A695444, 1, sizeof header, 0, 0, getpid()};
    fwrite(header, sizeof header, 1, dump);
}

static void begin_record(uint32_t kind, uint32_t body_bytes) {
    struct timespec now;
    if (!dump) {
        open_dump();
    }
    clock_gettime(CLOCK_MONOTONIC, &now);
    put32(kind);
    put32(16 + body_bytes);
    put64(now.tv_sec * 1000000000ull + now.tv_nsec);
}

static void put_line(int offset, int line) {
    put64((uintptr_t)code + offset);
    put32(line);
    put32(0);
    fwrite("guest.src", 10, 1, dump);
}

static void put_place(void) {
    put32(getpid());
    put32(getpid());
    put64((uintptr_t)code);
    put64((uintptr_t)code);
}

static void load(const char *name) {
    begin_record(2, 16 + 2 * 26);
    put64((uintptr_t)code);
    put64(2);
    put_line(0, 6);
    put_line(LOOP_OFFSET, 7);
    begin_record(0, 40 + strlen(name) + 1 + sizeof countdown);
    put_place();
    put64(sizeof countdown);
    put64(0);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(code, sizeof countdown, 1, dump);
}

static void move(void) {
    begin_record(1, 48);
    put_place();
    place_code(code + 64);
    put64((uintptr_t)code);
    put64(sizeof countdown);
    put64(0);
}

static int is(const char *step, const char *verb) { return !strncmp(step, verb, strlen(verb)); }

int main(int argc, char **argv) {
    int access = PROT_READ | PROT_WRITE | PROT_EXEC;
    place_code(mmap(NULL, 4096, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (int at = 1; at < argc; at++) {
        const char *step = argv[at], *name = strchr(step, '=') ? strchr(step, '=') + 1 : "";
        if (is(step, "run")) {
            for (long end = cpu_microseconds() + 150000; (long)cpu_microseconds() < end;) {
                ((void (*)(long))code)(1000000);
            }
        } else if (is(step, "pause")) {
            usleep(150000);
        } else if (is(step, "add") || is(step, "new")) {
            write_map(map_path(), is(step, "add") ? "a" : "w", name);
        } else if (is(step, "swap")) {
            char other[80];
            snprintf(other, sizeof other, "%s.new", map_path());
            write_map(other, "w", name);
            rename(other, map_path());
        } else if (is(step, "unlink")) {
            unlink(map_path());
        } else if (is(step, "load")) {
            load(name);
        } else if (is(step, "move")) {
            move();
        } else if (is(step, "junk") || is(step, "half")) {
            begin_record(0, is(step, "junk") ? -13 : 100);
        } else if (is(step, "fork")) {
            fflush(NULL);
            if (fork() > 0) {
                return wait(NULL) < 0;
            }
        } else {
            return 2;
        }
    }
    return 0;
}
