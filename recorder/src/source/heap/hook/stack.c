// Copying the top of the calling thread's stack, without reading past its end.

#include "hook.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/uio.h>

// The kernel keeps other mappings at least this far below the first thread's stack, unless that
// stack has a lower limit.
enum { RESERVED_BYTES = 64 << 20 };

static uintptr_t first_stack_end, first_stack_reach;

static size_t least(size_t one, size_t other) {
    return one < other ? one : other;
}

// Not `memcpy`: a sanitizer's would complain of the gaps that it keeps between variables.
static size_t copy_words(void *to, uintptr_t from, size_t bytes) {
    typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));
    for (size_t at = 0; at < bytes / 16; at++) ((pair *)to)[at] = ((const pair *)from)[at];
    return bytes / 16 * 16;
}

void find_first_stack(void) {
    struct rlimit limit = {0, 0};
    syscall(SYS_prlimit64, 0, RLIMIT_STACK, 0, &limit);
    first_stack_reach = least(limit.rlim_cur, RESERVED_BYTES);
    // The kernel puts these bytes on the stack, above all frames.
    first_stack_end = getauxval(AT_RANDOM);
}

size_t copy_stack(void *to, uintptr_t sp, size_t most) {
    size_t left = first_stack_end - sp;
    if (left < first_stack_reach) return copy_words(to, sp, least(left, most));
    // Another thread's descriptor lies at the end of its stack. But the thread may be on a coroutine's
    // stack, whose end we cannot know, so the kernel copies: it stops where the memory does.
    left = (uintptr_t)pthread_self() - sp;
    struct iovec target = {to, least(left, most)}, source = {(void *)sp, least(left, most)};
    long copied = is_filtered ? -1 : syscall(SYS_process_vm_readv, thread.tid, &target, 1, &source, 1, 0);
    if (copied >= 0) return copied;
    // Some containers forbid that. No thread's stack is smaller than this, so it is the thread's own.
    enum { SMALLEST_STACK = 16 << 10, PAGE = 4096 };
    return copy_words(to, sp, least(left < SMALLEST_STACK ? left : PAGE - sp % PAGE, most));
}
