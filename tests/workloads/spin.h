/* Work that is measured in CPU time, so that it is the same on a loaded machine. */
#ifndef SPIN_H
#define SPIN_H

#include <time.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

INLINE long cpu_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

INLINE void churn(long turns) {
    unsigned long state = 1;
    for (long turn = 0; turn < turns; turn++) {
        state = state * 6364136223846793005ul + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

INLINE void spin(long milliseconds) {
    long end = cpu_microseconds() + milliseconds * 1000;
    while (cpu_microseconds() < end) {
        churn(200000);
    }
}

#endif
