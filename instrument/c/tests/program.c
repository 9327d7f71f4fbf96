/* Uses every function of the header. Valid as C and as C++. */
#include <perfolio.h>
#include <stdio.h>

static int calls;

static const char *counted(const char *name) {
  calls++;
  return name;
}

static void compile(const char *function) {
  PERFOLIO_PASS("compile", function);
  perfolio_pass_end(perfolio_pass_begin(counted("parse"), NULL));
}

/* Counts 3 at line 2 of `main`, after every way of changing the guest stack. */
static void dispatch(const perfolio_op *add, perfolio_guest_stack *coroutine) {
  PERFOLIO_GUEST_SCOPE;
  void (*by_address)(const perfolio_op *, uint64_t) = perfolio_op_add;
  size_t depth = perfolio_guest_depth();
  perfolio_guest_push("replaced", NULL, 0);
  perfolio_guest_tail_call(perfolio_procedure_new("main", "a.vm", 1));
  perfolio_guest_set_line(2);
  perfolio_op_add(add, 1);
  perfolio_guest_stack_swap(coroutine);
  perfolio_guest_enter(perfolio_procedure_new("suspended", NULL, 0));
  perfolio_guest_stack_swap(coroutine);
  by_address(add, 1);
  perfolio_guest_push("thrower", NULL, 0);
  perfolio_guest_push("thrower", NULL, 0);
  perfolio_guest_unwind_to(depth + 1);
  perfolio_op_add(add, 1);
  perfolio_op_add(NULL, 1);
  perfolio_guest_pop();
}

int main(int argc, char **argv) {
  const perfolio_op *add = perfolio_op_new("add");
  const perfolio_counter *bytes = perfolio_counter_new("emitted", "bytes");
  const perfolio_histogram *sizes = perfolio_histogram_new("sizes", "nodes");
  const perfolio_callsite *site = perfolio_callsite_new("main", 7, 2);
  perfolio_guest_stack *coroutine = perfolio_guest_stack_new();
  if (argc != 2) return 2;

  compile("too early");
  dispatch(add, coroutine);
  if (perfolio_is_enabled()) return 3;
#ifndef PERFOLIO_OFF
  if (perfolio_may_be_on) return 4;
#endif
  perfolio_enable();
  compile("before the reset");
  perfolio_snapshot_free(perfolio_snapshot_new(true));

  perfolio_phase("run");
  perfolio_guest_set_unit("gas");
  perfolio_guest_add_source("a.vm", "one\ntwo\n");
  for (int round = 0; round < 10; round++) {
    compile("not \xff UTF-8");
    dispatch(add, coroutine);
    perfolio_callsite_begin(site);
    perfolio_callsite_evaluate(0);
    perfolio_callsite_evaluate(round < 2);
    perfolio_callsite_end();
    perfolio_counter_add(bytes, 5);
    perfolio_histogram_record(sizes, 4);
  }
  perfolio_guest_stack_free(coroutine);
  perfolio_guest_stack_swap(NULL);
  perfolio_heap_pause();
  perfolio_heap_resume();
  perfolio_heap_allocated(argv, 8);
  perfolio_heap_moved(argv, argv + 1);
  perfolio_heap_freed(argv + 1);
  perfolio_heap_freed_range(argv, 16);
  perfolio_op_add(NULL, 1);
  perfolio_callsite_begin(NULL);
  perfolio_pass_end(12345);

  perfolio_snapshot *snapshot = perfolio_snapshot_new(false);
  fputs(perfolio_snapshot_text(snapshot), stdout);
  bool written = perfolio_snapshot_write_bundle(snapshot, argv[1]);
  perfolio_snapshot_free(snapshot);
  return written && calls == 12 ? 0 : 1;
}
