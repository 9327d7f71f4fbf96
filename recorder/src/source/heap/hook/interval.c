// Choosing the length of the intervals, where the user has not.
//
// Any choice is unbiased, as long as it depends only on what came before. So it can follow the program:
//
// 1. The interval is a small part of what has been allocated so far, up to `USUAL`. A small program
//    then gets a fine picture.
// 2. It doubles up to three times while little of what is allocated stays, and is back at `USUAL` once
//    the heap grows. Most samples of a compiler would otherwise be spent on blocks that never count
//    towards its peak. It stays a small part of the heap, so that one sample cannot make a false peak.
// 3. After very many samples, it doubles whenever they come quickly. That bounds the cost of a program
//    that does nothing but allocate.

#include "hook.h"

enum { SHORTEST = 1 << 10, USUAL = 128 << 10, PARTS_OF_ALLOCATED = 128 };
enum { MOST_CHURN_DOUBLINGS = 3, PARTS_OF_HEAP = 32, WINDOW_SAMPLES = 32 };
enum { UNPACED_SAMPLES = 32768, ROUND_SAMPLES = 2048, QUICK_NS = 500000000, SLOW_NS = 2000000000 };

uint64_t wanted_interval(void) {
    if (shared->interval) return shared->interval;
    uint64_t interval = LOAD(process->allocated_bytes) / PARTS_OF_ALLOCATED;
    if (interval < USUAL) return interval < SHORTEST ? SHORTEST : interval;
    return (uint64_t)USUAL << (LOAD(process->churn_doublings) + LOAD(process->pace_doublings));
}

// Each doubling takes four times as many allocated bytes for each that has stayed.
static void follow_churn(void) {
    int64_t live = LOAD(process->live_bytes), stayed = live - LOAD(process->window_live_bytes);
    int64_t allocated = LOAD(process->allocated_bytes), recent = allocated - LOAD(process->window_bytes);
    uint64_t most = LOAD(process->churn_doublings) + 1, doublings = 0;
    while (doublings < most && doublings < MOST_CHURN_DOUBLINGS && stayed < recent >> (2 * doublings + 2) &&
           USUAL << (doublings + 1) <= live / PARTS_OF_HEAP) {
        doublings++;
    }
    STORE(process->churn_doublings, doublings);
    STORE(process->window_live_bytes, live);
    STORE(process->window_bytes, allocated);
}

static void keep_pace(uint64_t id, uint64_t time_ns) {
    uint64_t round_ns = time_ns - LOAD(process->paced_at_ns), doublings = LOAD(process->pace_doublings);
    if (round_ns > SLOW_NS && doublings > 0) {
        STORE(process->pace_doublings, doublings - 1);
    } else if (id % ROUND_SAMPLES != 0) {
        return;
    } else if (id >= UNPACED_SAMPLES && round_ns < QUICK_NS && doublings < 20) {
        STORE(process->pace_doublings, doublings + 1);
    }
    STORE(process->paced_at_ns, time_ns);
}

void adapt_interval(uint64_t id, uint64_t time_ns) {
    if (id % WINDOW_SAMPLES == 0) follow_churn();
    keep_pace(id, time_ns);
}
