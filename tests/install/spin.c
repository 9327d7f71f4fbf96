/* Spends half a second of CPU time in one function. */
#include <time.h>

__attribute__((noinline)) void spin_in_a_loop(void) {
  for (volatile long turn = 0; turn < 1000000; turn++) {
  }
}

int main(void) {
  while (clock() < CLOCKS_PER_SEC / 2) spin_in_a_loop();
  return 0;
}
