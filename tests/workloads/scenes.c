/* Small programs for the recorder's tests. The arguments name a scene and give it a number. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

NOINLINE void busy(long milliseconds) { spin(milliseconds); }

NOINLINE void touch_pages(long count) {
    long size = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < count; page++) {
        pages[page * size] = 1;
    }
}

/* Each frame is a kilobyte. */
NOINLINE void descend(long depth) {
    volatile char frame[1000];
    frame[0] = 0;
    if (depth > 1) {
        descend(depth - 1);
    } else {
        busy(500);
    }
    frame[1] = frame[0];
}

/* As large a frame as rustc has. */
NOINLINE void vast(long milliseconds) {
    volatile char frame[600000];
    frame[0] = 0;
    busy(milliseconds);
    frame[1] = frame[0];
}

/* Only root may read its memory. */
static void in_private(long depth) {
    prctl(PR_SET_DUMPABLE, 0);
    descend(depth);
}

static void naps(long count) {
    for (long nap = 0; nap < count; nap++) {
        usleep(2000);
    }
}

static void system_calls(long milliseconds) {
    static char buffer[1 << 16];
    while (cpu_microseconds() < milliseconds * 1000) {
        syscall(SYS_getrandom, buffer, sizeof buffer, 0);
    }
}

static void clock_reads(long milliseconds) {
    struct timespec now;
    while (cpu_microseconds() < milliseconds * 1000) {
        for (int read = 0; read < 10000; read++) {
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        }
    }
}

static void pin(long cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

/* Moves between the first two CPUs that it may use. */
static void hop(long count) {
    cpu_set_t allowed;
    int cpus[2] = {0}, found = 0;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
        if (CPU_ISSET(cpu, &allowed)) {
            cpus[found++] = cpu;
        }
    }
    for (long turn = 0; turn < count; turn++) {
        pin(cpus[turn % 2]);
    }
}

/* It never flushes: only a terminal makes its tokens come in time. */
static void phases(long pages) {
    busy(100);
    printf("now __FAULT__ and __IGNORED__\n");
    usleep(300000);
    touch_pages(pages);
    printf("__REST__\r\n\xff no line end");
    usleep(300000);
}

static pthread_barrier_t all_started;

static void *worker(void *milliseconds) {
    pthread_setname_np(pthread_self(), "worker");
    pthread_barrier_wait(&all_started);
    busy((long)milliseconds);
    return NULL;
}

static pthread_t *start_workers(long count, long milliseconds) {
    pthread_t *workers = calloc(count, sizeof *workers);
    pthread_barrier_init(&all_started, NULL, count + 1);
    for (long index = 0; index < count; index++) {
        if (pthread_create(&workers[index], NULL, worker, (void *)milliseconds)) {
            abort();
        }
    }
    pthread_barrier_wait(&all_started);
    return workers;
}

static void threads(long count) {
    pthread_t *workers = start_workers(count, 2);
    for (long index = 0; index < count; index++) {
        pthread_join(workers[index], NULL);
    }
}

static void wait_for_end_of_input(void) {
    printf("ready\n");
    fflush(stdout);
    while (getchar() != EOF) {
    }
}

static void serve(long count) {
    start_workers(count, 120000);
    wait_for_end_of_input();
}

/* Its first thread ends, and the others go on. */
static void orphans(long count) {
    start_workers(count, 120000);
    printf("ready\n");
    fflush(stdout);
    pthread_exit(NULL);
}

static void *sleeper(void *unused) {
    pause();
    return unused;
}

static void idle(long count) {
    pthread_t thread;
    for (long index = 0; index < count; index++) {
        pthread_create(&thread, NULL, sleeper, NULL);
    }
    wait_for_end_of_input();
}

static void processes(long count) {
    for (long index = 0; index < count; index++) {
        if (fork() == 0) {
            execl("/proc/self/exe", "scenes", "busy", "1", NULL);
            _exit(1);
        }
        wait(NULL);
    }
}

/* The second library usually lands where the first was. */
static void plugins(long count) {
    for (long index = 0; index < count; index++) {
        void *library = dlopen(index % 2 ? "./second.so" : "./first.so", RTLD_NOW);
        ((void (*)(void))dlsym(library, "run"))();
        dlclose(library);
    }
}

static void vanish(long milliseconds) {
    char path[4096] = {0};
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0 || unlink(path)) {
        abort();
    }
    busy(milliseconds);
}

static void crash(long milliseconds) {
    busy(milliseconds);
    raise(SIGSEGV);
}

static volatile long handler_milliseconds;

NOINLINE static void on_signal(int number) {
    busy(handler_milliseconds);
    handler_milliseconds = number;
}

static void in_handler(long milliseconds) {
    handler_milliseconds = milliseconds;
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(long);
    } scenes[] = {
        {"busy", busy},       {"faults", touch_pages},  {"descend", descend},
        {"naps", naps},       {"calls", system_calls},  {"clock", clock_reads},
        {"hop", hop},         {"phases", phases},       {"threads", threads},
        {"serve", serve},     {"processes", processes}, {"plugins", plugins},
        {"orphans", orphans},
        {"vanish", vanish},   {"crash", crash},         {"handler", in_handler},
        {"idle", idle},       {"vast", vast},           {"private", in_private},
    };
    for (size_t index = 0; argc == 3 && index < sizeof scenes / sizeof *scenes; index++) {
        if (!strcmp(argv[1], scenes[index].name)) {
            scenes[index].play(atol(argv[2]));
            return 0;
        }
    }
    fprintf(stderr, "usage: scenes SCENE NUMBER\n");
    return 2;
}
