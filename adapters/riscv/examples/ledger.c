// A rollup's guest in miniature. It orders a batch of transfers by fee, checks each signature, moves
// the money, and prints the Merkle root of the accounts. The signatures are toys.
//
// Build it with -DPRECOMPILE to hash the tree's inner nodes with the precompile as well.
#include "guest.h"

#define NOINLINE __attribute__((noinline))

enum { ACCOUNTS = 64, TRANSFERS = 400, PRIME = 65521, GENERATOR = 17 };

typedef struct { uint32_t words[8]; } Hash;
typedef struct { uint32_t balance, nonce, public_key; } Account;
typedef struct { uint32_t from, to, amount, fee, commitment, response; } Transfer;

static Account accounts[ACCOUNTS];
static Transfer transfers[TRANSFERS];
static Transfer *queue[TRANSFERS];

static const uint32_t ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static const uint32_t INITIAL_STATE[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

static inline uint32_t rotate(uint32_t word, int bits) {
    return word >> bits | word << (32 - bits);
}

static inline uint32_t big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static inline void expand_schedule(uint32_t w[64], const uint8_t block[64]) {
    for (int i = 0; i < 16; i++)
        w[i] = big_endian(block + 4 * i);
    for (int i = 16; i < 64; i++) {
        uint32_t s0 = rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3;
        uint32_t s1 = rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10;
        w[i] = w[i - 16] + s0 + w[i - 7] + s1;
    }
}

NOINLINE void sha256_in_software(uint32_t state[8], const uint8_t block[64]) {
    uint32_t w[64];
    expand_schedule(w, block);
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < 64; i++) {
        uint32_t t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25));
        t1 += ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[i] + w[i];
        uint32_t t2 = rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22);
        t2 += (a & b) ^ (a & c) ^ (b & c);
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

static inline void sha256_by_precompile(uint32_t state[8], const uint8_t block[64]) {
    system_call(SYS_SHA256, (long)state, (long)block, 0);
}

static inline void start_hash(Hash *hash) {
    for (int i = 0; i < 8; i++)
        hash->words[i] = INITIAL_STATE[i];
}

NOINLINE void hash_words(Hash *hash, const uint32_t *words, int count) {
    uint32_t block[16];
    for (int i = 0; i < 16; i++)
        block[i] = i < count ? words[i] : 0;
    start_hash(hash);
    sha256_by_precompile(hash->words, (const uint8_t *)block);
}

NOINLINE void merkle_root(Hash *root, int first, int count) {
    if (count == 1) {
        hash_words(root, &accounts[first].balance, 3);
        return;
    }
    Hash children[2];
    for (int side = 0; side < 2; side++)
        merkle_root(&children[side], first + side * count / 2, count / 2);
    start_hash(root);
#ifdef PRECOMPILE
    sha256_by_precompile(root->words, (const uint8_t *)children);
#else
    sha256_in_software(root->words, (const uint8_t *)children);
#endif
}

static inline uint32_t multiply(uint32_t a, uint32_t b) {
    return a * b % PRIME;
}

NOINLINE uint32_t power(uint32_t base, uint32_t exponent) {
    uint32_t result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = multiply(result, base);
        base = multiply(base, base);
    }
    return result;
}

static inline uint32_t challenge(const Transfer *transfer) {
    Hash hash;
    hash_words(&hash, &transfer->from, 5);
    return hash.words[0] % (PRIME - 1);
}

NOINLINE int is_signed(const Transfer *transfer) {
    uint32_t key = power(accounts[transfer->from].public_key, challenge(transfer));
    return power(GENERATOR, transfer->response) == multiply(transfer->commitment, key);
}

static inline int pays_more(const Transfer *a, const Transfer *b) {
    return a->fee > b->fee;
}

NOINLINE void order_by_fee(void) {
    for (int i = 0; i < TRANSFERS; i++) {
        int place = i;
        for (; place > 0 && pays_more(&transfers[i], queue[place - 1]); place--)
            queue[place] = queue[place - 1];
        queue[place] = &transfers[i];
    }
}

NOINLINE int apply(const Transfer *transfer) {
    Account *from = &accounts[transfer->from], *to = &accounts[transfer->to];
    if (!is_signed(transfer) || from->balance < transfer->amount + transfer->fee)
        return 0;
    from->balance -= transfer->amount + transfer->fee;
    from->nonce++;
    to->balance += transfer->amount;
    return 1;
}

static inline uint32_t next_random(uint32_t limit) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

NOINLINE void make_batch(void) {
    for (int i = 0; i < ACCOUNTS; i++)
        accounts[i] = (Account){100000, 0, power(GENERATOR, 1000 + i)};
    for (Transfer *transfer = transfers; transfer < transfers + TRANSFERS; transfer++) {
        uint32_t secret = next_random(PRIME - 1);
        transfer->from = next_random(ACCOUNTS);
        transfer->to = next_random(ACCOUNTS);
        transfer->amount = next_random(1000);
        transfer->fee = next_random(100);
        transfer->commitment = power(GENERATOR, secret);
        transfer->response = (secret + challenge(transfer) * (1000 + transfer->from)) % (PRIME - 1);
    }
}

NOINLINE void print(const Hash *hash) {
    char line[65];
    for (int i = 0; i < 64; i++)
        line[i] = "0123456789abcdef"[hash->words[i / 8] >> (28 - i % 8 * 4) & 15];
    line[64] = '\n';
    system_call(SYS_WRITE, 1, (long)line, sizeof line);
}

NOINLINE int main(void) {
    make_batch();
    order_by_fee();
    int applied = 0;
    for (int i = 0; i < TRANSFERS; i++)
        applied += apply(queue[i]);
    Hash root;
    merkle_root(&root, 0, ACCOUNTS);
    print(&root);
    return applied != TRANSFERS;
}
