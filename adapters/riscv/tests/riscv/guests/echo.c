#include "guest.h"

// Prints its input, and checks the SHA-256 of the empty text.
int main(void) {
    static char text[100];
    system_call(SYS_WRITE, 1, (long)text, system_call(SYS_READ, 0, (long)text, sizeof text));
    static uint32_t state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    static uint8_t block[64] = {0x80};
    system_call(SYS_SHA256, (long)state, (long)block, 0);
    return state[0] != 0xe3b0c442 || state[7] != 0x7852b855;
}
