/* Two functions that split the CPU time 75:25. The argument is the total in milliseconds. */
#include <stdlib.h>

#include "spin.h"

NOINLINE void three_quarters(long milliseconds) { spin(3 * milliseconds); }

NOINLINE void one_quarter(long milliseconds) { spin(milliseconds); }

int main(int argc, char **argv) {
    long total = argc > 1 ? atol(argv[1]) : 400;
    for (long done = 0; done < total; done += 200) {
        three_quarters(50);
        one_quarter(50);
    }
    return 0;
}
