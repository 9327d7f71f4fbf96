/* Perfolio's instruments for C99 and C++11. Link with -lperfolio_c.
 *
 * They are on under `perfolio record` or after perfolio_enable(). While off, each costs one load and
 * one branch. Define PERFOLIO_OFF to compile them to nothing, with no library to link.
 *
 * Every function may be called from any thread, but not from a signal handler. Strings are UTF-8, are
 * compared by content and are not kept. A null name is the empty one, and a null handle does nothing.
 *
 * Later releases only add to this interface. Names that end in an underscore are not part of it.
 */
#ifndef PERFOLIO_H
#define PERFOLIO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t perfolio_pass;
typedef uint64_t perfolio_procedure;
typedef struct perfolio_guest_stack perfolio_guest_stack;
typedef struct perfolio_op perfolio_op;
typedef struct perfolio_counter perfolio_counter;
typedef struct perfolio_histogram perfolio_histogram;
typedef struct perfolio_callsite perfolio_callsite;
typedef struct perfolio_snapshot perfolio_snapshot;

/* Switches every instrument on, with or without a collector. Cost: a lock. */
void perfolio_enable(void);
/* Whether any instrument is on. Cost: a load. */
bool perfolio_is_enabled(void);

/* Begins a pass inside the innermost one open on this thread. The subject, such as the function being
 * compiled, may be null. Cost, with the end: two reads of the clock and a lookup of the name. */
perfolio_pass perfolio_pass_begin(const char *name, const char *subject);
/* Ends a pass on the thread that began it. Passes still open inside it end too, with a warning. */
void perfolio_pass_end(perfolio_pass pass);
/* Begins the next phase of the run. Cost: waits while the collector reads every counter. */
void perfolio_phase(const char *name);

/* Names what the weights of ops count, such as "gas". Call it before counting. Cost: a lock. */
void perfolio_guest_set_unit(const char *unit);
/* Enters a guest procedure by its name. The file may be null and the line 0; lines count from 1.
 * Cost: up to four hash lookups. */
void perfolio_guest_push(const char *procedure, const char *file, uint32_t line);
/* The same arguments as a handle, which serves every thread, is never 0 and needs no freeing. With
 * PERFOLIO_OFF it is 0. Cost: a lock and a lookup. */
perfolio_procedure perfolio_procedure_new(const char *procedure, const char *file, uint32_t line);
/* Enters a guest procedure. Cost: a few stores, and at most one hash lookup. */
void perfolio_guest_enter(perfolio_procedure procedure);
/* Enters it in place of the innermost one, so that one pop leaves both. Cost: the same. */
void perfolio_guest_tail_call(perfolio_procedure procedure);
/* Moves the innermost guest frame to another line. Cost: at most one hash lookup. */
void perfolio_guest_set_line(uint32_t line);
/* Leaves the innermost guest procedure. Cost: a few stores. */
void perfolio_guest_pop(void);
/* How many guest procedures have been entered and not left; 0 while off. Cost: a load. */
size_t perfolio_guest_depth(void);
/* Leaves guest procedures until at most `depth` remain. Call it where an exception or a longjmp is
 * caught, with the depth that the stack had when the handler was set. Cost: that of one pop. */
void perfolio_guest_unwind_to(size_t depth);
/* An empty guest stack that is not running, for a coroutine. Cost: an allocation. */
perfolio_guest_stack *perfolio_guest_stack_new(void);
/* Exchanges it with this thread's guest stack: once to resume the coroutine, and again when that
 * yields or ends. Cost: a few stores, or entering each procedure if it last ran on another thread. */
void perfolio_guest_stack_swap(perfolio_guest_stack *stack);
void perfolio_guest_stack_free(perfolio_guest_stack *stack);
/* Keeps a guest file's text for the viewer. Cost: a copy of the text. */
void perfolio_guest_add_source(const char *file, const char *text);

/* Each _new function below costs an allocation. Its handle serves every thread and is never freed:
 * make it once. Handles made with equal arguments add up. */

const perfolio_op *perfolio_op_new(const char *name);
/* Charges an op to this thread's guest stack, and makes it the current op: call it before the op's work.
 * Cost: an indexed addition, which is inline in a function that has PERFOLIO_GUEST_SCOPE. */
void perfolio_op_add(const perfolio_op *op, uint64_t weight);

/* A sum of your own. The units "nanoseconds" and "bytes" are scaled for display. */
const perfolio_counter *perfolio_counter_new(const char *name, const char *unit);
/* Cost: an indexed addition. */
void perfolio_counter_add(const perfolio_counter *counter, uint64_t amount);

/* A distribution of your own, in buckets at most 12.5% wide. */
const perfolio_histogram *perfolio_histogram_new(const char *name, const char *unit);
/* Cost: two indexed additions and two comparisons. */
void perfolio_histogram_record(const perfolio_histogram *histogram, uint64_t value);

/* A place in `caller` that makes a call with up to 64 arguments. `id` tells its places apart. */
const perfolio_callsite *perfolio_callsite_new(const char *caller, int64_t id, size_t arguments);
/* Begins a call, which is this thread's innermost until it ends. Cost: an increment and a push. */
void perfolio_callsite_begin(const perfolio_callsite *site);
/* Counts an evaluation of an argument, from 0, of the innermost call. Cost: two increments. */
void perfolio_callsite_evaluate(size_t argument);
/* Ends the innermost call. Cost: a pop. */
void perfolio_callsite_end(void);

/* For `perfolio record --heap`: the blocks of an arena or a collected heap, which malloc does not see.
 * An address only tells a block from the others, and is never read. */

/* Reports a new block. Cost: a subtraction; if the block is sampled, a copy of the stack. */
void perfolio_heap_allocated(const void *block, size_t size);
/* Reports that a block is free. Cost: a load. */
void perfolio_heap_freed(const void *block);
/* Reports that a block has been copied to another address. Cost: a load. */
void perfolio_heap_moved(const void *from, const void *to);
/* Frees every block that begins in a range. Cost: linear in the sampled blocks that are live. */
void perfolio_heap_freed_range(const void *start, size_t bytes);
/* Between these two, nothing that this thread allocates or reports is counted. Put them around the
 * malloc that makes an arena, or its memory is counted twice. Cost: an addition each. */
void perfolio_heap_pause(void);
void perfolio_heap_resume(void);

/* The totals of all threads. With `reset`, later snapshots start from zero. Cost: a copy of them. */
perfolio_snapshot *perfolio_snapshot_new(bool reset);
/* Its tables, valid until it is freed. Cost: linear in its size, the first time. */
const char *perfolio_snapshot_text(const perfolio_snapshot *snapshot);
/* Writes a .perfolio file. Returns false after printing the cause on standard error. With
 * PERFOLIO_OFF it writes nothing and returns true. */
bool perfolio_snapshot_write_bundle(const perfolio_snapshot *snapshot, const char *path);
/* Frees it and its text. */
void perfolio_snapshot_free(perfolio_snapshot *snapshot);

/* 0 once the instruments are known to be off. Only the code below reads it. */
extern volatile uint8_t perfolio_may_be_on;

/* For PERFOLIO_GUEST_SCOPE alone. Programs have these shapes compiled in, so they never change. */
typedef struct {
  uint64_t signature, tag, rest[3];
} perfolio_guest_scope_;
typedef struct {
  uint64_t count, tag;
} perfolio_op_counter_;
typedef struct {
  perfolio_op_counter_ *const *counters; /* Those of the current guest stack, by handle. */
  size_t length;
} perfolio_guest_cursor_;
const perfolio_guest_cursor_ *perfolio_guest_scope_open(perfolio_guest_scope_ *scope, const void *site);
void perfolio_guest_scope_close(perfolio_guest_scope_ *scope);

#ifdef __cplusplus
}
#endif

/* What follows tests that flag before each call. Arguments are evaluated once, on or off. */
#ifdef PERFOLIO_OFF
#define PERFOLIO_IF_ON_(call, otherwise) ((void)sizeof((call), 0), (otherwise))
#define PERFOLIO_IF_BUILT_ PERFOLIO_IF_ON_
#else
#define PERFOLIO_IF_ON_(call, otherwise) (perfolio_may_be_on ? (call) : (otherwise))
#define PERFOLIO_IF_BUILT_(call, otherwise) (call)
#endif
#define PERFOLIO_VOID_(when, name, parameters, arguments) \
  static inline void name##_ parameters { when(name arguments, (void)0); }
#define PERFOLIO_VALUE_(when, type, name, parameters, arguments, otherwise) \
  static inline type name##_ parameters { return when(name arguments, (type)(otherwise)); }

PERFOLIO_VOID_(PERFOLIO_IF_BUILT_, perfolio_enable, (void), ())
PERFOLIO_VALUE_(PERFOLIO_IF_ON_, bool, perfolio_is_enabled, (void), (), false)
PERFOLIO_VALUE_(PERFOLIO_IF_ON_, perfolio_pass, perfolio_pass_begin, (const char *a, const char *b), (a, b), 0)
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_pass_end, (perfolio_pass a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_phase, (const char *a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_BUILT_, perfolio_guest_set_unit, (const char *a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_push, (const char *a, const char *b, uint32_t c), (a, b, c))
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, perfolio_procedure, perfolio_procedure_new, (const char *a, const char *b, uint32_t c), (a, b, c), 0)
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_enter, (perfolio_procedure a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_tail_call, (perfolio_procedure a), (a))
PERFOLIO_VALUE_(PERFOLIO_IF_ON_, size_t, perfolio_guest_depth, (void), (), 0)
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_unwind_to, (size_t a), (a))
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, perfolio_guest_stack *, perfolio_guest_stack_new, (void), (), NULL)
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_stack_swap, (perfolio_guest_stack *a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_BUILT_, perfolio_guest_stack_free, (perfolio_guest_stack *a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_set_line, (uint32_t a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_pop, (void), ())
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_guest_add_source, (const char *a, const char *b), (a, b))
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, const perfolio_op *, perfolio_op_new, (const char *a), (a), NULL)
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, const perfolio_counter *, perfolio_counter_new, (const char *a, const char *b), (a, b), NULL)
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, const perfolio_histogram *, perfolio_histogram_new, (const char *a, const char *b), (a, b), NULL)
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_op_add, (const perfolio_op *a, uint64_t b), (a, b))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_counter_add, (const perfolio_counter *a, uint64_t b), (a, b))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_histogram_record, (const perfolio_histogram *a, uint64_t b), (a, b))
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, const perfolio_callsite *, perfolio_callsite_new, (const char *a, int64_t b, size_t c), (a, b, c), NULL)
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_callsite_begin, (const perfolio_callsite *a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_callsite_evaluate, (size_t a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_callsite_end, (void), ())
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_heap_allocated, (const void *a, size_t b), (a, b))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_heap_freed, (const void *a), (a))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_heap_moved, (const void *a, const void *b), (a, b))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_heap_freed_range, (const void *a, size_t b), (a, b))
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_heap_pause, (void), ())
PERFOLIO_VOID_(PERFOLIO_IF_ON_, perfolio_heap_resume, (void), ())
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, perfolio_snapshot *, perfolio_snapshot_new, (bool a), (a), NULL)
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, const char *, perfolio_snapshot_text, (const perfolio_snapshot *a), (a), "")
PERFOLIO_VALUE_(PERFOLIO_IF_BUILT_, bool, perfolio_snapshot_write_bundle, (const perfolio_snapshot *a, const char *b), (a, b), true)
PERFOLIO_VOID_(PERFOLIO_IF_BUILT_, perfolio_snapshot_free, (perfolio_snapshot *a), (a))

#define perfolio_enable perfolio_enable_
#define perfolio_is_enabled perfolio_is_enabled_
#define perfolio_pass_begin perfolio_pass_begin_
#define perfolio_pass_end perfolio_pass_end_
#define perfolio_phase perfolio_phase_
#define perfolio_guest_set_unit perfolio_guest_set_unit_
#define perfolio_guest_push perfolio_guest_push_
#define perfolio_procedure_new perfolio_procedure_new_
#define perfolio_guest_enter perfolio_guest_enter_
#define perfolio_guest_tail_call perfolio_guest_tail_call_
#define perfolio_guest_depth perfolio_guest_depth_
#define perfolio_guest_unwind_to perfolio_guest_unwind_to_
#define perfolio_guest_stack_new perfolio_guest_stack_new_
#define perfolio_guest_stack_swap perfolio_guest_stack_swap_
#define perfolio_guest_stack_free perfolio_guest_stack_free_
#define perfolio_guest_set_line perfolio_guest_set_line_
#define perfolio_guest_pop perfolio_guest_pop_
#define perfolio_guest_add_source perfolio_guest_add_source_
#define perfolio_op_new perfolio_op_new_
#define perfolio_counter_new perfolio_counter_new_
#define perfolio_histogram_new perfolio_histogram_new_
#define perfolio_op_add perfolio_op_add_
#define perfolio_counter_add perfolio_counter_add_
#define perfolio_histogram_record perfolio_histogram_record_
#define perfolio_callsite_new perfolio_callsite_new_
#define perfolio_callsite_begin perfolio_callsite_begin_
#define perfolio_callsite_evaluate perfolio_callsite_evaluate_
#define perfolio_callsite_end perfolio_callsite_end_
#define perfolio_heap_allocated perfolio_heap_allocated_
#define perfolio_heap_freed perfolio_heap_freed_
#define perfolio_heap_moved perfolio_heap_moved_
#define perfolio_heap_freed_range perfolio_heap_freed_range_
#define perfolio_heap_pause perfolio_heap_pause_
#define perfolio_heap_resume perfolio_heap_resume_
#define perfolio_snapshot_new perfolio_snapshot_new_
#define perfolio_snapshot_text perfolio_snapshot_text_
#define perfolio_snapshot_write_bundle perfolio_snapshot_write_bundle_
#define perfolio_snapshot_free perfolio_snapshot_free_

/* PERFOLIO_PASS(name, subject); times the rest of the enclosing block. */
#define PERFOLIO_PASTE_(a, b) a##b
#define PERFOLIO_LOCAL_(line) PERFOLIO_PASTE_(perfolio_scope_, line)
#ifdef __cplusplus
struct perfolio_scope_ {
  perfolio_pass pass;
  ~perfolio_scope_() { perfolio_pass_end(pass); }
};
#define PERFOLIO_PASS(name, subject) \
  perfolio_scope_ PERFOLIO_LOCAL_(__LINE__) { perfolio_pass_begin(name, subject) }
#elif defined(__GNUC__)
static inline void perfolio_scope_end_(const perfolio_pass *pass) { perfolio_pass_end(*pass); }
#define PERFOLIO_PASS(name, subject)                                                     \
  __attribute__((cleanup(perfolio_scope_end_), unused)) const perfolio_pass PERFOLIO_LOCAL_( \
      __LINE__) = perfolio_pass_begin(name, subject)
#endif

/* PERFOLIO_GUEST_SCOPE; goes first in the function that dispatches ops. Until that function ends, each
 * CPU sample of the thread goes into the profile `guest-time`, under the guest stack and the op of its
 * own instant. The function may be entered again from inside itself, and left by longjmp or an exception.
 * What it counts must be counted on the thread that entered it. It needs GCC or Clang.
 * Cost: two calls for each entry. */
#if defined(__GNUC__) && !defined(PERFOLIO_OFF)
typedef struct {
  perfolio_guest_scope_ *scope;
  const perfolio_guest_cursor_ *cursor;
} perfolio_guest_place_;

/* The macro hides this behind a local variable, which is how a count knows that it is in a scope. */
__attribute__((unused)) static const perfolio_guest_place_ perfolio_guest_here_ = {NULL, NULL};

/* It is not inlined, so that its return address lies in the dispatch function. */
__attribute__((noinline, unused)) static const perfolio_guest_cursor_ *perfolio_guest_open_(
    perfolio_guest_scope_ *scope) {
  static const perfolio_guest_cursor_ no_counters = {NULL, 0};
  const perfolio_guest_cursor_ *cursor = NULL;
  scope->signature = 0;
  if (perfolio_may_be_on) cursor = perfolio_guest_scope_open(scope, __builtin_return_address(0));
  return cursor ? cursor : &no_counters;
}

static inline void perfolio_guest_close_(perfolio_guest_scope_ *scope) {
  if (scope->signature) perfolio_guest_scope_close(scope);
}

__attribute__((always_inline)) static inline void perfolio_op_add_at_(
    perfolio_guest_place_ here, const perfolio_op *op, uint64_t weight) {
  if (here.scope && __builtin_expect((uintptr_t)op < here.cursor->length, 1)) {
    perfolio_op_counter_ *counter = here.cursor->counters[(uintptr_t)op];
    uint64_t sum;
    if (__builtin_expect(counter && !__builtin_add_overflow(counter->count, weight, &sum), 1)) {
      counter->count = sum;
      *(volatile uint64_t *)&here.scope->tag = counter->tag;
      return;
    }
  }
  perfolio_op_add_(op, weight);
}
#define perfolio_op_add_(...) perfolio_op_add_at_(perfolio_guest_here_, __VA_ARGS__)

#define PERFOLIO_GUEST_SCOPE                                                                   \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")                \
  __attribute__((cleanup(perfolio_guest_close_))) perfolio_guest_scope_ perfolio_guest_words_; \
  __attribute__((unused)) const perfolio_guest_place_ perfolio_guest_here_ = {                 \
      &perfolio_guest_words_, perfolio_guest_open_(&perfolio_guest_words_)};                   \
  _Pragma("GCC diagnostic pop") struct perfolio_guest_end_
#else
#define PERFOLIO_GUEST_SCOPE struct perfolio_guest_end_
#endif

#endif
