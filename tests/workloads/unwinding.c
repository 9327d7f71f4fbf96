/* Frames that are hard to unwind. The argument names the scene. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "spin.h"

#define STACK_BYTES 32768
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

NOINLINE void work(void) { spin(100); }

/* An aligned array beside one of varying size: the tables need a DWARF expression. */
NOINLINE void realigned(int bytes) {
    _Alignas(128) char aligned[128];
    char varying[bytes];
    KEEP(aligned);
    KEEP(varying);
    work();
    KEEP(varying);
}

NOINLINE void realign(void) {
    for (int bytes = 16; bytes <= 64; bytes += 16) {
        char shift[bytes];
        KEEP(shift);
        realigned(bytes);
        KEEP(shift);
    }
}

/* Nothing but tables tells the size of a frame that is never left. */
NOINLINE void doomed(void) {
    work();
    work();
    exit(0);
}

NOINLINE int compare(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Most of its time is in the C library, which also calls back. */
NOINLINE void *sort(void *unused) {
    enum { WORDS = 2000 };
    for (long end = cpu_microseconds() + 400000; cpu_microseconds() < end;) {
        static char *words[WORDS];
        for (int index = 0; index < WORDS; index++) {
            words[index] = calloc(40, 1);
            memset(words[index], 'a' + rand() % 26, 1 + rand() % 38);
        }
        qsort(words, WORDS, sizeof *words, compare);
        for (int index = 0; index < WORDS; index++) {
            free(words[index]);
        }
    }
    return unused;
}

NOINLINE void handler(int signal) {
    spin(600);
    KEEP(signal);
}

NOINLINE void interrupted(void *stack) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = stack ? SA_ONSTACK : 0};
    if (stack) {
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
    }
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    KEEP(stack);
}

NOINLINE void lend_stack(void) {
    char stack[STACK_BYTES];
    interrupted(stack);
}

int main(int count, char **arguments) {
    const char *scene = arguments[count - 1];
    pthread_t thread;
    if (!strcmp(scene, "realign")) {
        realign();
    } else if (!strcmp(scene, "doomed")) {
        doomed();
    } else if (!strcmp(scene, "sort")) {
        sort(NULL);
    } else if (!strcmp(scene, "thread")) {
        pthread_create(&thread, NULL, sort, NULL);
        pthread_join(thread, NULL);
    } else if (!strcmp(scene, "same-stack")) {
        interrupted(NULL);
    } else if (!strcmp(scene, "stack-below")) {
        interrupted(malloc(STACK_BYTES));
    } else if (!strcmp(scene, "stack-above")) {
        lend_stack();
    } else {
        return 2;
    }
    return 0;
}
