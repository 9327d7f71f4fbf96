#include "guest.h"

#define NOINLINE __attribute__((noinline))

volatile unsigned one = 1;

NOINLINE unsigned odd(unsigned depth);

// The additions of `one` keep the calls from becoming loops.
NOINLINE unsigned even(unsigned depth) {
    return depth ? odd(depth - 1) + one : 0;
}

NOINLINE unsigned odd(unsigned depth) {
    return even(depth - 1) + one;
}

NOINLINE unsigned tree(unsigned depth) {
    return depth ? (tree(depth - 1) + tree(depth - 1)) ^ one : one * one;
}

NOINLINE unsigned afterwards(void) {
    return one;
}

NOINLINE int main(void) {
    return (even(DEPTH) != DEPTH) + !tree(HEIGHT) + (afterwards() != 1);
}
