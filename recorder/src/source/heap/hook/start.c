// Finding the collector, and telling it of a program's start and end.

#include "hook.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>

#include "../../../preload/text.h"

// Its number, for headers older than Linux 4.14.
enum { WIPE_ON_FORK = 18, TEXT_BYTES = 192 << 10 };

struct shared *shared;
struct process *process;
__thread struct thread thread __attribute__((tls_model("initial-exec")));
// A copy, since a program may write over its environment.
static char path[4096];
const char *shared_path = path;
bool is_filtered;

// What a time namespace has added to this process's clock. A recording is on the machine's.
static uint64_t clock_offset_ns;

uint64_t now_ns(void) {
    struct timespec time = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec - clock_offset_ns;
}

static void *map(size_t bytes, int flags, long file) {
    long address = syscall(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    return address == -1 ? 0 : (void *)address;
}

void *map_memory(size_t bytes) {
    void *memory = map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return memory && syscall(SYS_madvise, memory, bytes, WIPE_ON_FORK) == 0 ? memory : 0;
}

static long read_own_file(const char *path, char *text, long capacity) {
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), count, bytes = 0;
    if (file < 0) return 0;
    while ((count = syscall(SYS_read, file, text + bytes, capacity - bytes)) > 0) bytes += count;
    syscall(SYS_close, file);
    return bytes;
}

static void start(void) {
    const char *given = variable(environ, "PERFOLIO_HEAP_FILE");
    for (size_t at = 0; given && given[at] && at < sizeof path - 1; at++) path[at] = given[at];
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    if (file < 0) return;
    shared = map(LANES_AT + LANES * LANE_BYTES, MAP_SHARED, file);
    syscall(SYS_close, file);
    if (!shared) return;
    find_first_stack();
    // Each page that a fault maps in counts as the program's memory, so it should map no others.
    syscall(SYS_madvise, shared, LANES_AT + LANES * LANE_BYTES, MADV_RANDOM);
    STORE(process, map_memory(sizeof *process));
}

// In another PID namespace, the collector would take our ids for those of other processes.
static bool is_sandboxed(void) {
    struct stat found;
    long failed = syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &found, 0);
    return !failed && found.st_ino != shared->pid_namespace;
}

static int64_t take_number(char **text) {
    while (**text == ' ') ++*text;
    int64_t sign = **text == '-' ? -1 : 1, number = 0;
    for (*text += sign < 0; **text >= '0' && **text <= '9'; ++*text) number = 10 * number + **text - '0';
    return sign * number;
}

static void find_clock_offset(void) {
    char text[64], *numbers;
    long count = read_own_file("/proc/self/timens_offsets", text, sizeof text - 1);
    text[count] = 0;
    if (!(numbers = after(text, "monotonic"))) return;
    uint64_t seconds = take_number(&numbers);
    clock_offset_ns = seconds * 1000000000 + take_number(&numbers);
}

static void announce(bool is_forked) {
    if (!is_filtered && is_sandboxed()) {
        ADD(shared->sandboxed, 1);
        return;
    }
    if (!is_filtered) find_clock_offset();
    process->pid = syscall(SYS_getpid);
    struct lane *lane;
    struct record *record = begin_record(PROGRAM, 16, &lane);
    if (!record) return;
    record->fields[0] = is_forked;
    // A forked child has its parent's name.
    static char name[16];
    if (!is_filtered) syscall(SYS_prctl, PR_GET_NAME, name);
    for (size_t at = 0; at < sizeof name; at++) ((char *)(record + 1))[at] = name[at];
    end_record(lane, record, sizeof name);
    // The collector takes this for an `exec`, and forgets the mappings that the tracer has found.
    if (shared->wants_mappings) send_own_file(MAPPINGS, "/proc/self/maps");
    STORE(process->announcer, 2);
}

bool is_ready(void) {
    // Other libraries allocate before our constructor runs, and the loader before there is an environment.
    static uint64_t has_started;
    bool is_first = environ && !LOAD(has_started) && ADD(has_started, 1) == 1;
    if (is_first) start();
    if (!LOAD(process)) return false;
    if (!LOAD(process->announcer) && !__atomic_fetch_or(&process->announcer, 1, __ATOMIC_ACQ_REL)) {
        announce(!is_first);
    }
    return LOAD(process->announcer) >= 2 && !LOAD(shared->is_closed);
}

void send_own_file(enum kind kind, const char *path) {
    struct lane *lane;
    struct record *record = is_filtered ? 0 : begin_record(kind, TEXT_BYTES, &lane);
    if (!record) return;
    end_record(lane, record, read_own_file(path, (char *)(record + 1), TEXT_BYTES));
}

// A program that never allocates must be announced too: its `exec` has freed the heap before it.
__attribute__((constructor)) static void begin(void) {
    int error = errno;
    thread.paused++;
    is_ready();
    thread.paused--;
    errno = error;
}

// A short program ends before the collector has looked at it.
__attribute__((destructor)) static void end(void) {
    if (!process || LOAD(process->announcer) < 2) return;
    thread.paused++;
    if (process->has_sent_mappings) send_own_file(MAPPINGS, "/proc/self/maps");
    send_own_file(STATUS, "/proc/self/status");
    thread.paused--;
}
