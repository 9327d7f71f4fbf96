/* A compiler of four passes for gate.py and compare.py. OPTIMISE_PERCENT scales the work of one of them. */
#include <perfolio.h>
#include <stdlib.h>

static volatile unsigned long state;

#define PASS(name)                                                                  \
    __attribute__((noinline)) static void name(long steps) {                        \
        perfolio_pass pass = perfolio_pass_begin(#name, NULL);                      \
        unsigned long value = state;                                                \
        while (steps--) value = value * 6364136223846793005ul + (value >> 29) + 1;  \
        state = value;                                                              \
        perfolio_pass_end(pass);                                                    \
    }

PASS(lex)
PASS(check)
PASS(optimise)
PASS(emit)

int main(void) {
    const char *percent = getenv("OPTIMISE_PERCENT");
    for (int function = 0; function < 20; function++) {
        lex(300000);
        check(900000);
        optimise(7000 * (percent ? atol(percent) : 100));
        emit(500000);
    }
    return 0;
}
