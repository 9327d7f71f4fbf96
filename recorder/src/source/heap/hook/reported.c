// The blocks that a program reports itself, through `perfolio_instrument::heap`.

#include "hook.h"

// An arena's first block may have the address of the arena, which `malloc` gave.
static uintptr_t key_of(uintptr_t address) {
    return address ^ (uintptr_t)1 << 54;
}

static void allocated(uintptr_t address, size_t size) {
    if (is_due(address, size)) sample(key_of(address), size, CALLER);
}

static void freed(uintptr_t address) {
    send_freed(take_if_sampled(key_of(address)));
}

static void moved(uintptr_t from, uintptr_t to) {
    struct block block = take_if_sampled(key_of(from));
    if (block.id && !remember(key_of(to), block)) send_freed(block);
}

static void freed_range(uintptr_t start, size_t bytes) {
    if (process && !thread.paused) release_range(key_of(start), bytes);
}

static void pause_thread(void) {
    thread.paused++;
}

static void resume_thread(void) {
    thread.paused -= thread.paused > 0;
}

static void set_guest_stack(void (*write)(uint64_t words[2])) {
    write_guest_stack = write;
}

// Programs look this up by name, so it is frozen: more functions need a table with a new name.
EXPORTED const void *const perfolio_heap_hook_1[] = {
    allocated, freed, moved, freed_range, pause_thread, resume_thread, set_guest_stack,
};
