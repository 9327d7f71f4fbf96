// Writing records into the file that the collector reads. `../lanes.rs` explains the protocol.

#include "hook.h"

#include <fcntl.h>

// While all lanes are full, the program waits: a lost `free` would look like a leak. After about five
// seconds the collector is taken to be stopped, and records are dropped until there is room again.
enum { PAUSE_NS = 500000, MOST_PAUSES = 10000 };

// The collector holds a lock on the file for as long as it lives.
static bool is_collector_gone(void) {
    long file = syscall(SYS_openat, AT_FDCWD, shared_path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    struct flock lock = {.l_type = F_RDLCK};
    bool is_gone = syscall(SYS_fcntl, file, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
    syscall(SYS_close, file);
    return is_gone;
}

// Takes the first lane with room, so that few of the file's pages count as the program's memory.
static struct lane *take_lane(size_t bytes) {
    for (struct lane *lane = shared->lanes; lane < shared->lanes + LANES; lane++) {
        uint64_t nobody = 0;
        if (LOAD(lane->writer) || !__atomic_compare_exchange_n(&lane->writer, &nobody, thread.tid,
                                                               false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            continue;
        }
        if (LOAD(lane->taken) == lane->written) STORE(lane->written, (lane->written | UINT32_MAX) + 1);
        if ((uint32_t)lane->written <= LANE_BYTES - bytes) return lane;
        STORE(lane->writer, 0);
    }
    return 0;
}

static struct lane *await_lane(size_t bytes) {
    for (int pauses = 0; !LOAD(shared->is_closed); pauses++) {
        struct lane *lane = take_lane(bytes);
        if (lane) {
            if (LOAD(process->is_impatient)) STORE(process->is_impatient, 0);
            return lane;
        }
        if (pauses == MOST_PAUSES || LOAD(process->is_impatient)) {
            STORE(process->is_impatient, 1);
            ADD(shared->lost, 1);
            break;
        }
        if (pauses % 100 == 50 && !is_filtered && is_collector_gone()) STORE(shared->is_closed, 1);
        const long pause[2] = {0, PAUSE_NS};
        syscall(SYS_nanosleep, pause, 0);
    }
    return 0;
}

struct record *begin_record(enum kind kind, size_t most, struct lane **lane) {
    // In a forked child, the thread still has its parent's ids.
    if (!thread.tid || thread.pid != process->pid) {
        thread.pid = process->pid;
        thread.tid = syscall(SYS_gettid);
    }
    *lane = await_lane(sizeof(struct record) + most + 8);
    if (!*lane) return 0;
    char *start = (char *)shared + LANES_AT + (*lane - shared->lanes) * LANE_BYTES;
    struct record *record = (struct record *)(start + (uint32_t)(*lane)->written);
    record->kind = kind;
    record->pid = thread.pid;
    record->tid = thread.tid;
    record->time_ns = now_ns();
    return record;
}

void end_record(struct lane *lane, struct record *record, size_t more) {
    record->bytes = sizeof *record + more;
    STORE(lane->written, lane->written + (record->bytes + 7) / 8 * 8);
    STORE(lane->writer, 0);
}

void send_freed(struct block block) {
    if (!block.id) return;
    ADD(process->live_bytes, -block.weight);
    int error = errno;
    thread.paused++;
    struct lane *lane;
    struct record *record = begin_record(FREED, 0, &lane);
    if (record) {
        record->fields[0] = block.id;
        end_record(lane, record, 0);
    }
    thread.paused--;
    errno = error;
}
