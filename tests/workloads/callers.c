/* Two callers take turns at one deep recursion. Their frames are of one size, so only the part of
 * the stack that no sample copies tells them apart; each has a leaf of its own, to check that by.
 *
 * The arguments are the microseconds of a turn of `left` and of `right`, and the milliseconds in all. */
#include <stdlib.h>

#include "spin.h"

typedef void Leaf(long microseconds);

INLINE void work(long microseconds) {
    long end = cpu_microseconds() + microseconds;
    while (cpu_microseconds() < end) {
        churn(20000);
    }
}

NOINLINE void left_leaf(long microseconds) { work(microseconds); }

NOINLINE void right_leaf(long microseconds) { work(microseconds + 1); }

/* Each frame is a kilobyte. */
NOINLINE void descend(long depth, Leaf *leaf, long microseconds) {
    volatile char frame[1000];
    frame[0] = 0;
    if (depth > 1) {
        descend(depth - 1, leaf, microseconds);
    } else {
        leaf(microseconds);
    }
    frame[1] = frame[0];
}

static volatile long turns;

NOINLINE void left(long microseconds) {
    descend(100, left_leaf, microseconds);
    turns++;
}

NOINLINE void right(long microseconds) {
    descend(100, right_leaf, microseconds);
    turns++;
}

int main(int argc, char **argv) {
    while (argc == 4 && cpu_microseconds() < atol(argv[3]) * 1000) {
        left(atol(argv[1]));
        right(atol(argv[2]));
    }
    return argc == 4 ? 0 : 2;
}
