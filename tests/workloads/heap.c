/* Allocates in known ways. usage: heap SCENE */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define MB 1000000
#define SCENE __attribute__((noinline, noipa))

static SCENE void *keep(void *block) {
    if (!block) abort();
    *(volatile char *)block = 1;
    return block;
}

/* A list of pieces of one size. Each caller gets a copy, so that it calls malloc itself. */
static inline __attribute__((always_inline)) void *pieces(size_t total, size_t size) {
    void *list = 0;
    for (size_t made = 0; made < total; made += size) {
        void **piece = keep(malloc(size));
        *piece = list;
        list = piece;
    }
    return list;
}

static SCENE void release(void *list) {
    while (list) {
        void *next = *(void **)list;
        free(list);
        list = next;
    }
}

static SCENE void churn(size_t total) {
    for (size_t made = 0; made < total; made += 128) free(keep(malloc(128)));
}

static SCENE void *hold_large(size_t total) { return pieces(total, 4000); }
static SCENE void *hold_small(size_t total) { return pieces(total, 200); }

/* Sizes below, near and above any interval, in a rhythm that a fixed step would fall in with. */
static SCENE void size_16(void) { for (int n = 0; n < 4096; n++) free(keep(malloc(16))); }
static SCENE void size_40000(void) { free(keep(malloc(40000))); }
static SCENE void size_25536(void) { free(keep(malloc(25536))); }
static SCENE void size_300000(void) { free(keep(malloc(300000))); }

static SCENE void by_malloc(void) { keep(malloc(1000)); }
static SCENE void by_calloc(void) { keep(calloc(20, 100)); }
static SCENE void by_aligned_alloc(void) { keep(aligned_alloc(64, 3008)); }
static SCENE void by_memalign(void) { keep(memalign(128, 4000)); }
static SCENE void by_valloc(void) { keep(valloc(5000)); }
static SCENE void by_strdup(void) { keep(strdup("sixteen letters")); }
static SCENE void by_posix_memalign(void) {
    void *block;
    if (posix_memalign(&block, 256, 6000)) abort();
    keep(block);
}
static SCENE void by_realloc(void) {
    void *block = keep(realloc(0, 100));
    block = keep(realloc(block, 90));
    block = keep(realloc(block, 700000));
    volatile size_t too_much = (size_t)1 << 60;
    errno = 0;
    if (realloc(block, too_much) || malloc(too_much) || errno != ENOMEM) abort();
}
static SCENE void by_nothing(void) {
    errno = EDOM;
    void *volatile empty = malloc(0);
    free(empty);
    free(0);
    if (errno != EDOM) abort();
}

static SCENE void *in_thread(void *unused) {
    (void)unused;
    churn(10 * MB);
    return hold_small(10 * MB);
}

static SCENE void in_coroutine(void) { hold_small(5 * MB); }

static SCENE void touch_own_memory(void) {
    char *memory = mmap(0, 200 * MB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, 200 * MB, MADV_NOHUGEPAGE);
    for (volatile size_t at = 0; at < 200 * MB; at += 16) memory[at] = 1;
    usleep(100000);
}

/* From here on, opening a file or reading memory through the kernel kills the process. */
static void forbid_calls(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) {
        abort();
    }
}

static void run_threads(int released) {
    pthread_t threads[4];
    void *lists[4];
    for (int n = 0; n < 4; n++) pthread_create(&threads[n], 0, in_thread, 0);
    for (int n = 0; n < 4; n++) pthread_join(threads[n], &lists[n]);
    for (int n = 0; n < released; n++) release(lists[n]);
}

int main(int count, char **words) {
    const char *scene = count > 1 ? words[1] : "";
    size_t amount = count > 2 ? strtoul(words[2], 0, 10) * MB : 0;
    if (!strcmp(scene, "peak")) {
        churn(1280 * MB);
        void *large = hold_large(150 * MB);
        hold_small(50 * MB);
        release(large);
    } else if (!strcmp(scene, "hold")) {
        hold_large(20 * MB);
        hold_small(amount);
    } else if (!strcmp(scene, "sizes")) {
        for (int n = 0; n < 2000; n++) size_16(), size_40000(), size_25536(), size_300000();
    } else if (!strcmp(scene, "family")) {
        by_malloc(), by_calloc(), by_aligned_alloc(), by_memalign(), by_valloc(), by_strdup();
        by_posix_memalign(), by_realloc(), by_nothing();
    } else if (!strcmp(scene, "threads")) {
        run_threads(3);
    } else if (!strcmp(scene, "filtered")) {
        forbid_calls();
        run_threads(0);
    } else if (!strcmp(scene, "coroutine")) {
        /* Its stack ends just below memory that cannot be read. */
        char *stack = mmap(0, 3 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(stack, 2 << 16, PROT_READ | PROT_WRITE);
        static ucontext_t back, coroutine;
        getcontext(&coroutine);
        coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 2 << 16};
        coroutine.uc_link = &back;
        makecontext(&coroutine, in_coroutine, 0);
        swapcontext(&back, &coroutine);
    } else if (!strcmp(scene, "children")) {
        void *inherited = hold_large(30 * MB);
        if (!fork()) {
            release(inherited);
            hold_small(10 * MB);
            _exit(0);
        }
        wait(0);
        execl(words[0], words[0], "family", (char *)0);
    } else if (!strcmp(scene, "killed")) {
        hold_large(40 * MB);
        raise(SIGKILL);
    } else if (!strcmp(scene, "own")) {
        touch_own_memory();
    } else if (!strcmp(scene, "outlive")) {
        puts("started");
        fflush(stdout);
        if (getchar() == EOF) return 1;
        churn(amount);
        puts("done");
    } else {
        return 2;
    }
    return 0;
}
