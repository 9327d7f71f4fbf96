/* Passes with known counts, on two threads.
 *
 * Each thread runs `outer` once. In it, `loop` is called 1,000 times for 10,000 turns of two
 * instructions each, `empty` is called 10,000 times, `touch` writes to 1,000 new pages, and `nap`
 * sleeps. With an argument, the program at last takes over the counters' descriptors. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <perfolio.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 1000

static void turn(long turns) {
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: dec %0\n jnz 1b" : "+r"(turns) : : "cc");
#endif
}

static void touch(void) {
    long page = sysconf(_SC_PAGESIZE);
    volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) abort();
    madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
    for (long at = 0; at < PAGES; at++) memory[at * page] = 1;
}

static void *work(void *unused) {
    perfolio_pass outer = perfolio_pass_begin("outer", NULL);
    for (int call = 0; call < 1000; call++) {
        perfolio_pass pass = perfolio_pass_begin("loop", NULL);
        turn(10000);
        perfolio_pass_end(pass);
    }
    for (int call = 0; call < 10000; call++) perfolio_pass_end(perfolio_pass_begin("empty", NULL));
    perfolio_pass pass = perfolio_pass_begin("touch", NULL);
    touch();
    perfolio_pass_end(pass);
    pass = perfolio_pass_begin("nap", NULL);
    usleep(200000);
    perfolio_pass_end(pass);
    perfolio_pass_end(outer);
    return unused;
}

/* Puts a pipe where the counters' descriptors were. Nothing may be read from it. */
static int survives_closing(void) {
    int ends[2];
    char byte;
    if (pipe2(ends, O_NONBLOCK) != 0 || write(ends[1], "x", 1) != 1) return 0;
    for (int descriptor = 500; descriptor < 540; descriptor++) dup2(ends[0], descriptor);
    perfolio_pass_end(perfolio_pass_begin("after closing", NULL));
    return read(512, &byte, 1) == 1;
}

int main(int count, char **words) {
    (void)words;
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    return count > 1 && !survives_closing();
}
