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
/* Enters a guest procedure. The file may be null and the line 0; lines count from 1.
 * Cost: up to three hash lookups. */
void perfolio_guest_push(const char *procedure, const char *file, uint32_t line);
/* Moves the innermost guest frame to another line. Cost: at most one hash lookup. */
void perfolio_guest_set_line(uint32_t line);
/* Leaves the innermost guest procedure. Cost: a few stores. */
void perfolio_guest_pop(void);
/* Keeps a guest file's text for the viewer. Cost: a copy of the text. */
void perfolio_guest_add_source(const char *file, const char *text);

/* Each _new function below costs an allocation. Its handle serves every thread and is never freed:
 * make it once. Handles made with equal arguments add up. */

const perfolio_op *perfolio_op_new(const char *name);
/* Charges an op to this thread's guest stack. Cost: an indexed addition. */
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

#endif
