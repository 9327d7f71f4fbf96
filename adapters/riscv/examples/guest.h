// What a guest of perfolio-riscv needs in place of a C library: an entry point and the system calls.
#include <stddef.h>
#include <stdint.h>

enum { SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT = 93, SYS_SHA256 = 256 };

static inline long system_call(long number, long first, long second, long third) {
    register long a0 __asm__("a0") = first;
    register long a1 __asm__("a1") = second;
    register long a2 __asm__("a2") = third;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

int main(void);

void _start(void) {
    system_call(SYS_EXIT, main(), 0, 0);
}
