// `churn` has a light loop and then a heavy one, into which `mix` is inlined.
// The two halves of the run, between phase tokens, take different paths through `either`.
#include <stdio.h>
#include <stdlib.h>

static volatile unsigned long sink;

static inline unsigned long mix(unsigned long value) {
    value ^= value >> 29;
    return value * 0x9e3779b97f4a7c15ul; // MIX
}

__attribute__((noinline)) void tell(unsigned long value) { sink = value; }

__attribute__((noinline)) unsigned long churn(unsigned long value, long turns) {
    for (long turn = 0; turn < turns / 8; turn++)
        sink += turn;
    tell(value);
    for (long turn = 0; turn < turns; turn++)
        value = mix(value + turn); // HEAVY
    if (value == 42)
        puts("what luck");
    return value;
}

__attribute__((noinline)) void either(int is_first, long turns) {
    if (is_first)
        while (turns--) sink += 3; // FIRST
    else
        while (turns--) sink *= sink; // SECOND
}

int main(int count, char **words) {
    long turns = count > 1 ? atol(words[1]) * 1000000 : 0;
    sink = churn(count, turns);
    either(count, turns / 2);
    puts("__SECOND__");
    fflush(stdout);
    either(count < 0, turns / 2);
}
