// What the parts of the heap hook share. `../mod.rs` explains the whole.
//
// This code runs inside `malloc`, in programs that we did not build. So it allocates nothing, keeps
// no descriptor open, leaves `errno` alone, and makes its system calls itself: a sanitizer or another
// preloaded library may have replaced the C library's wrappers.

#define _GNU_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define ADD(word, amount) __atomic_add_fetch(&(word), amount, __ATOMIC_RELAXED)

// The start of the file that the collector reads. `../lanes.rs` has the same layout.
enum { LANES = 64, LANE_BYTES = 256 << 10, LANES_AT = 64 << 10 };
struct shared {
    uint64_t interval, stack_bytes, wants_mappings, pid_namespace;
    uint64_t is_closed, lost, sandboxed, unused;
    struct lane {
        uint64_t writer, written, taken, unused[5];
    } lanes[LANES];
};

// `../record.rs` reads these.
enum kind { PROGRAM = 1, ALLOCATED, FREED, MAPPINGS, STATUS };
struct record {
    uint32_t kind, bytes;
    int32_t pid, tid;
    uint64_t time_ns;
    uint64_t fields[7];
};

// The registers of the code that called the allocator, as they will be when that call returns.
struct caller {
    uintptr_t pc, sp, fp;
};
#define CALLER                                                                             \
    ((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
                     *(uintptr_t *)__builtin_frame_address(0)})

// A sampled block, and the bytes that it stands for. The id 0 stands for no block.
struct block {
    uint64_t id, weight;
};

// The sampled blocks that have not been freed, by address. It is in shards so that threads rarely meet.
enum { SHARDS = 8, BUCKETS = 1 << 16 };
struct shard {
    _Alignas(64) uint64_t lock;
    size_t count, capacity;
    struct entry {
        uintptr_t address;
        struct block block;
    } *entries;
};

// The kernel clears this in a forked child, however it was forked. So a child starts from nothing.
struct process {
    uint64_t announcer, pid, has_sent_mappings, is_impatient;
    uint64_t last_id, allocated_bytes, live_bytes;
    // interval.c
    uint64_t churn_doublings, window_bytes, window_live_bytes, pace_doublings, paced_at_ns;
    struct shard shards[SHARDS];
    // How many sampled blocks are in each bucket, and a bit for each bucket that has any. `free` usually
    // reads one bit and no more, and the bits are few enough to stay in the cache.
    uint64_t filter[BUCKETS / 64];
    uint8_t counts[BUCKETS];
};

struct thread {
    // The bytes that it may allocate before the sampler must be asked again.
    size_t left;
    // While this is not 0, it is inside an allocator or inside us, and nothing is counted.
    unsigned paused;
    bool is_past_point;
    uint64_t interval, after_point, random, pid, tid;
};

// Both are null until the hook has started, and for good if it cannot.
extern struct shared *shared;
extern struct process *process;
extern __thread struct thread thread __attribute__((tls_model("initial-exec")));

// start.c
// Whether there is a collector to send to. The first call of a process announces it.
bool is_ready(void);
uint64_t now_ns(void);
// Null if there is no memory. A forked child finds it zeroed.
void *map_memory(size_t bytes);
void send_own_file(enum kind kind, const char *path);
extern const char *shared_path;
// Whether the program may have put itself under a filter of system calls, which could kill it for one
// of ours. Only the most ordinary ones are made then.
extern bool is_filtered;

// lanes.c
// Gives room for a record and `most` more bytes, or null. `end_record` must follow.
struct record *begin_record(enum kind kind, size_t most, struct lane **lane);
void end_record(struct lane *lane, struct record *record, size_t more);
void send_freed(struct block block);

// blocks.c
bool remember(uintptr_t address, struct block block);
struct block forget(uintptr_t address);
void release_range(uintptr_t start, size_t bytes);

// sampler.c
void sample(uintptr_t address, size_t size, struct caller caller);
// Set by the instruments of a virtual machine. The two words name the thread's guest stack.
extern void (*write_guest_stack)(uint64_t words[2]);

// interval.c
uint64_t wanted_interval(void);
void adapt_interval(uint64_t id, uint64_t time_ns);

// stack.c
void find_first_stack(void);
size_t copy_stack(void *to, uintptr_t sp, size_t most);

static inline uint64_t hash_of(uintptr_t address) {
    return address * 0x9e3779b97f4a7c15u;
}

// Neighbours in memory are neighbours in the filter.
static inline size_t bucket_of(uintptr_t address) {
    return (address >> 4 ^ address >> 20) % BUCKETS;
}

static inline bool may_be_sampled(uintptr_t address) {
    size_t bucket = bucket_of(address);
    return UNLIKELY(process && __atomic_load_n(&process->filter[bucket / 64], __ATOMIC_RELAXED) >> bucket % 64 & 1);
}

// Takes a block that is about to be freed out of the table.
static inline struct block take_if_sampled(uintptr_t address) {
    return may_be_sampled(address) && address && !thread.paused ? forget(address) : (struct block){0, 0};
}

// Counts a new block, and tells whether `sample` must look at it. An empty block counts as one byte.
static inline bool is_due(uintptr_t address, size_t size) {
    if (!address || thread.paused) return false;
    size += !size;
    if (UNLIKELY(size >= thread.left)) return true;
    thread.left -= size;
    return false;
}
