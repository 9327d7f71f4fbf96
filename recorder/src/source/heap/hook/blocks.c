// The table of the sampled blocks that have not been freed: open addressing, at most half full.

#include "hook.h"

enum { FIRST_CAPACITY = 128, STUCK_COUNT = 255 };

static struct shard *lock(struct shard *shard) {
    thread.paused++;
    for (int tries = 0; __atomic_exchange_n(&shard->lock, 1, __ATOMIC_ACQUIRE); tries++) {
        // A sleep also lets a holder of lower priority run.
        const long pause[2] = {0, 20000};
        if (tries > 200) syscall(SYS_nanosleep, pause, 0);
    }
    return shard;
}

static void unlock(struct shard *shard) {
    STORE(shard->lock, 0);
    thread.paused--;
}

// The buckets of one word of the filter share a shard, whose lock so guards that word and their counts.
static struct shard *shard_of(uintptr_t address) {
    return &process->shards[bucket_of(address) / 64 % SHARDS];
}

static size_t home_of(struct shard *shard, uintptr_t address) {
    return hash_of(address) >> 20 & (shard->capacity - 1);
}

// The entry of an address, or the empty one that it would get.
static struct entry *find(struct shard *shard, uintptr_t address) {
    size_t at = home_of(shard, address);
    while (shard->entries[at].address && shard->entries[at].address != address) {
        at = (at + 1) & (shard->capacity - 1);
    }
    return &shard->entries[at];
}

static bool make_room(struct shard *shard) {
    if (2 * shard->count < shard->capacity) return true;
    struct entry *old = shard->entries;
    size_t old_capacity = shard->capacity, capacity = old ? 2 * old_capacity : FIRST_CAPACITY;
    struct entry *entries = map_memory(capacity * sizeof *entries);
    if (!entries) return false;
    shard->entries = entries;
    shard->capacity = capacity;
    for (size_t at = 0; at < old_capacity; at++) {
        if (old[at].address) *find(shard, old[at].address) = old[at];
    }
    if (old) syscall(SYS_munmap, old, old_capacity * sizeof *old);
    return true;
}

static void change_filter(uintptr_t address, int change) {
    size_t bucket = bucket_of(address);
    uint8_t *count = &process->counts[bucket];
    if (*count != STUCK_COUNT) *count += change;
    uint64_t *word = &process->filter[bucket / 64], bit = (uint64_t)1 << bucket % 64;
    __atomic_store_n(word, *count ? *word | bit : *word & ~bit, __ATOMIC_RELAXED);
}

// Entries that had to pass the hole move back into it, so that every search still finds them.
static struct block remove_entry(struct shard *shard, struct entry *entry) {
    struct block block = entry->block;
    size_t mask = shard->capacity - 1, hole = entry - shard->entries;
    change_filter(entry->address, -1);
    for (size_t at = (hole + 1) & mask; shard->entries[at].address; at = (at + 1) & mask) {
        size_t home = home_of(shard, shard->entries[at].address);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            shard->entries[hole] = shard->entries[at];
            hole = at;
        }
    }
    shard->entries[hole] = (struct entry){0, {0, 0}};
    shard->count--;
    return block;
}

bool remember(uintptr_t address, struct block block) {
    int error = errno;
    struct shard *shard = lock(shard_of(address));
    bool has_room = make_room(shard);
    struct block earlier = {0, 0};
    if (has_room) {
        struct entry *entry = find(shard, address);
        earlier = entry->block;
        *entry = (struct entry){address, block};
        if (!earlier.id) {
            shard->count++;
            change_filter(address, 1);
        }
    }
    unlock(shard);
    // An earlier block at this address was freed in a way that we do not see.
    send_freed(earlier);
    errno = error;
    return has_room;
}

struct block forget(uintptr_t address) {
    int error = errno;
    struct shard *shard = lock(shard_of(address));
    struct entry *entry = find(shard, address);
    struct block block = entry->address ? remove_entry(shard, entry) : entry->block;
    unlock(shard);
    errno = error;
    return block;
}

void release_range(uintptr_t start, size_t bytes) {
    int error = errno;
    for (int number = 0; number < SHARDS; number++) {
        struct shard *shard = lock(&process->shards[number]);
        for (size_t at = 0; at < shard->capacity; at++) {
            struct entry *entry = &shard->entries[at];
            while (entry->address && entry->address - start < bytes) {
                send_freed(remove_entry(shard, entry));
            }
        }
        unlock(shard);
    }
    errno = error;
}
