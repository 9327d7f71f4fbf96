/* Runs a known number of instructions: two for each of 200 million turns. */
int main(void) {
    long turns = 200000000;
    __asm__ volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(turns) : : "cc");
    return 0;
}
