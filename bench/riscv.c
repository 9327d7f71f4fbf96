// Guests that never end, for riscv.py. -DWORK=NAME chooses one.
#define main ledger
#define _start unused_start
#include "../adapters/riscv/examples/ledger.c"
#undef _start

static volatile unsigned sink;

NOINLINE unsigned fib(unsigned n) {
    if (n < 2)
        return sink;
    return (fib(n - 1) ^ sink) + (fib(n - 2) ^ sink);
}

// A call or a return in every ten instructions, and millions of different stacks.
void recursion(void) {
    sink = fib(40);
}

// An interpreter: each op is an indirect jump to one of eight places.
void dispatch(void) {
    for (unsigned state = 1;; state = state * 1664525 + 1013904223) {
        switch (state >> 29) {
        case 0: sink += 1; break;
        case 1: sink ^= state; break;
        case 2: sink >>= 3; break;
        case 3: sink *= 5; break;
        case 4: sink -= state; break;
        case 5: sink |= 9; break;
        case 6: sink &= state; break;
        case 7: sink = ~sink; break;
        }
    }
}

void _start(void) {
    for (;;)
        WORK();
}
