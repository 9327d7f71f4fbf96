#include "guest.h"

#ifndef COUNT
#define COUNT 1000
#endif

unsigned square(unsigned number);
volatile unsigned input = 3, output;

static inline void store_square(void) {
    output = square(input);
}

__attribute__((noinline)) void repeat(void) {
    for (int i = 0; i < COUNT; i++)
        store_square();
}

__attribute__((noinline)) int main(void) {
    repeat();
    return output != 9;
}
