// Choosing the allocations that are sampled.
//
// A thread's allocations are laid end to end, and that line of bytes is cut into *intervals*. One
// byte of each interval is drawn at random, its *point*. The block that holds a point is sampled, and
// stands for the whole interval.
//
//   blocks     [ ][   ][ ][     ][ ][ ][   ][ ][      ][ ]
//   intervals  |------x--------|--x------------|-----------x---|
//
// Every byte has the same chance, so the estimate is unbiased for blocks of any size. Unlike gaps of
// random length, this is nearly exact for a function that allocates much in a row. A block as large as
// an interval is always sampled, stands for itself, and is left out of the line.

#include "hook.h"

void (*write_guest_stack)(uint64_t words[2]);

static uint64_t random_below(uint64_t limit) {
    if (!thread.random) thread.random = now_ns() ^ hash_of((uintptr_t)&thread);
    uint64_t bits = thread.random += 0x9e3779b97f4a7c15u;
    for (int round = 0; round < 3; round++) bits = hash_of(bits ^ bits >> 31);
    return (unsigned __int128)bits * limit >> 64;
}

static void begin_interval(void) {
    thread.interval = wanted_interval();
    thread.left = 1 + random_below(thread.interval);
    thread.after_point = thread.interval - thread.left;
    thread.is_past_point = false;
}

// Moves along the line, and gives the bytes that this block stands for: 0 if it holds no point.
static uint64_t weigh(uint64_t size) {
    // An interval may be given up at any moment that does not depend on its point.
    uint64_t wanted = wanted_interval();
    if (size >= thread.interval && (wanted >= 2 * thread.interval || wanted < thread.interval)) {
        begin_interval();
    }
    if (size >= thread.interval) {
        ADD(process->allocated_bytes, size);
        return size;
    }
    uint64_t weight = 0;
    while (size >= thread.left) {
        size -= thread.left;
        if (thread.is_past_point) {
            ADD(process->allocated_bytes, thread.interval);
            begin_interval();
        } else {
            weight += thread.interval;
            thread.left = thread.after_point;
            thread.is_past_point = true;
        }
    }
    thread.left -= size;
    return weight;
}

static void send_sample(uintptr_t address, size_t size, uint64_t weight, struct caller caller) {
    if (shared->wants_mappings && !LOAD(process->has_sent_mappings)) {
        send_own_file(MAPPINGS, "/proc/self/maps");
        STORE(process->has_sent_mappings, 1);
    }
    uint64_t id = ADD(process->last_id, 1);
    if (!remember(address, (struct block){id, weight})) {
        ADD(shared->lost, 1);
        return;
    }
    ADD(process->live_bytes, weight);
    uint64_t guest[2] = {0, 0};
    if (write_guest_stack) write_guest_stack(guest);
    struct lane *lane;
    struct record *record = begin_record(ALLOCATED, shared->stack_bytes + sizeof guest, &lane);
    if (!record) return;
    adapt_interval(id, record->time_ns);
    char *stack = (char *)(record + 1);
    size_t stack_bytes = copy_stack(stack, caller.sp, shared->stack_bytes);
    __builtin_memcpy(stack + stack_bytes, guest, sizeof guest);
    uint64_t fields[] = {id, size, weight, caller.pc, caller.sp, caller.fp, stack_bytes};
    for (int at = 0; at < 7; at++) record->fields[at] = fields[at];
    end_record(lane, record, stack_bytes + sizeof guest);
}

void sample(uintptr_t address, size_t size, struct caller caller) {
    int error = errno;
    thread.paused++;
    if (is_ready()) {
        uint64_t weight = weigh(size + !size);
        if (weight) send_sample(address, size, weight, caller);
    }
    thread.paused--;
    errno = error;
}
