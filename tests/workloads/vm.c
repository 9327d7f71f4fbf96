/* A virtual machine with guest programs whose right profile is known. The arguments are a program's
 * name and the CPU time to take, in milliseconds.
 *
 * In each program, the host function `work_X` runs only for the procedure `X`, under the op `op_X`. */
#include <perfolio.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

enum { ADD, BUILTIN, LEFT, RIGHT, NESTED, THROW, CATCH, RESUME, DEEP, END };
static const char *const NAMES[] = {"add",    "builtin", "left",   "right", "nested",
                                    "throw", "catch",   "resume", "deep"};
static const perfolio_op *ops[END];
static perfolio_procedure procedures[END];
static long milliseconds;
static _Thread_local jmp_buf handler;
static _Thread_local long last_builtin_end;
static perfolio_guest_stack *coroutine;

/* Each takes about a microsecond. They differ, so that the compiler does not merge them. */
NOINLINE void work_left(void) { churn(700); }
NOINLINE void work_right(void) { churn(701); }
NOINLINE void work_nested(void) { churn(1402); }
NOINLINE void work_throw(void) { churn(1403); }
NOINLINE void work_catch(void) { churn(1404); }
NOINLINE void work_resume(void) { churn(1405); }

/* Takes three times as long as all else has since its last call. It seldom reads the clock, since a
 * plain user gets no samples of that time in the kernel. */
NOINLINE void work_builtin(void) {
    long now = cpu_microseconds(), end = now + 3 * (now - last_builtin_end);
    while ((last_builtin_end = cpu_microseconds()) < end) churn(20000);
}

NOINLINE void work_deep(void) {
    volatile char room[100000];
    room[0] = 0;
    churn(100000 + room[0]);
}

/* Fills the place of a scope that a longjmp has left, and checks that no instrument writes there. */
NOINLINE void check_stack(void) {
    volatile long filled[400];
    for (int at = 0; at < 400; at++) filled[at] = at;
    perfolio_guest_push("checking", NULL, 0);
    perfolio_guest_pop();
    for (int at = 0; at < 400; at++) {
        if (filled[at] != at) abort();
    }
}

static void call(int procedure) {
    perfolio_guest_enter(procedures[procedure]);
    perfolio_op_add(ops[procedure], 1);
}

static void dispatch(const unsigned char *code);

NOINLINE void run_protected(void) {
    size_t depth = perfolio_guest_depth();
    if (!setjmp(handler)) dispatch((const unsigned char[]){THROW, END});
    check_stack();
    perfolio_guest_unwind_to(depth);
}

static void dispatch(const unsigned char *code) {
    PERFOLIO_GUEST_SCOPE;
    for (; *code != END; code++) {
        switch (*code) {
        case ADD:
            perfolio_op_add(ops[ADD], 1);
            churn(300);
            continue;
        case BUILTIN:
            perfolio_guest_push("builtin", "guest.vm", 7);
            perfolio_op_add(ops[BUILTIN], 1);
            work_builtin();
            break;
        case LEFT: call(LEFT), work_left(); break;
        case RIGHT: call(RIGHT), work_right(); break;
        case DEEP: call(DEEP), work_deep(); break;
        case NESTED:
            call(NESTED);
            dispatch((const unsigned char[]){LEFT, END});
            work_nested();
            break;
        case THROW:
            call(THROW), work_throw();
            longjmp(handler, 1);
        case CATCH: call(CATCH), run_protected(), work_catch(); break;
        case RESUME:
            /* The coroutine's procedure stays open between its turns. */
            perfolio_guest_stack_swap(coroutine);
            if (perfolio_guest_depth() == 0) call(RESUME);
            work_resume();
            perfolio_guest_stack_swap(coroutine);
            continue;
        }
        perfolio_guest_pop();
    }
}

static void *run(void *code) {
    last_builtin_end = cpu_microseconds();
    perfolio_guest_push("script", "guest.vm", 1);
    for (long end = cpu_microseconds() + milliseconds * 1000; cpu_microseconds() < end;) dispatch(code);
    perfolio_guest_pop();
    return NULL;
}

static unsigned char code[1001];

static void fill(int first, int second) {
    for (int at = 0; at < 1000; at++) code[at] = (unsigned char)(at % 2 ? second : first);
    code[1000] = END;
}

static void run_on_threads(int count, int at_once) {
    pthread_t threads[2];
    for (int at = 0; at < count; at++) {
        pthread_create(&threads[at], NULL, run, code);
        if (!at_once) pthread_join(threads[at], NULL);
    }
    for (int at = 0; at_once && at < count; at++) pthread_join(threads[at], NULL);
}

/* A child that is forked inside a scope goes on in that scope. */
NOINLINE void run_forked(void) {
    PERFOLIO_GUEST_SCOPE;
    call(RIGHT);
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    call(LEFT);
    for (long end = cpu_microseconds() + milliseconds * 1000; cpu_microseconds() < end;) {
        for (int turn = 0; turn < 100; turn++) work_left();
    }
}

static ucontext_t outside, inside;

static void abandoned(void) {
    PERFOLIO_GUEST_SCOPE;
    call(LEFT);
    swapcontext(&inside, &outside);
}

/* Frees a native stack while a scope is open on it. A block of this size is unmapped at once. */
static void abandon_native_stack(void) {
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = malloc(64 << 20), .ss_size = 64 << 20};
    makecontext(&inside, abandoned, 0);
    swapcontext(&outside, &inside);
    free(inside.uc_stack.ss_sp);
    perfolio_guest_pop();
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *program = argv[1];
    milliseconds = atol(argv[2]);
    for (int at = 0; at < END; at++) {
        char op[32] = "op_";
        ops[at] = perfolio_op_new(strcat(op, NAMES[at]));
        procedures[at] = perfolio_procedure_new(NAMES[at], NULL, 0);
    }
    coroutine = perfolio_guest_stack_new();
    if (!strcmp(program, "builtin")) {
        perfolio_guest_add_source("guest.vm", "1\n2\n3\n4\n5\n6\n7\n");
        fill(ADD, ADD);
        code[999] = BUILTIN;
        run(code);
    } else if (!strcmp(program, "threads")) {
        fill(NESTED, RIGHT);
        run_on_threads(2, 1);
    } else if (!strcmp(program, "exceptions")) {
        abandon_native_stack();
        fill(CATCH, RIGHT);
        run(code);
    } else if (!strcmp(program, "coroutines")) {
        fill(RESUME, RIGHT);
        run_on_threads(2, 0);
    } else if (!strcmp(program, "deep")) {
        fill(DEEP, DEEP);
        run(code);
    } else if (!strcmp(program, "fork")) {
        run_forked();
    } else {
        return 2;
    }
    return 0;
}
