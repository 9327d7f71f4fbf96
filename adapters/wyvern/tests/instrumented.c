/* Calls the runtime where Wyvern's pass would: the caller begins a call, and the callee marks each use
 * of an argument and ends the call. Usage: instrumented STEM */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

void _wyinstr_init_prof(void);
void _wyinstr_init_call(const char *caller, int64_t id, int8_t arguments);
int64_t _wyinstr_initbits(void);
void _wyinstr_mark_eval(int8_t argument, int64_t *bits);
void _wyinstr_end_call(void);
void _wyinstr_dump(const char *stem);

static const char *stem;

static void square_if(int wanted) {
  int64_t bits = _wyinstr_initbits();
  _wyinstr_mark_eval(0, &bits);
  for (int factor = 0; wanted && factor < 2; factor++) _wyinstr_mark_eval(1, &bits);
  _wyinstr_end_call();
}

/* The pass puts the end before the return, and then the mark between the two. */
static int identity(int value) {
  int64_t bits = _wyinstr_initbits();
  _wyinstr_end_call();
  _wyinstr_mark_eval(0, &bits);
  return value;
}

/* Nothing begins the calls that qsort makes. */
static int compare(const void *left, const void *right) {
  int64_t bits = _wyinstr_initbits();
  _wyinstr_mark_eval(0, &bits);
  _wyinstr_mark_eval(1, &bits);
  _wyinstr_end_call();
  return *(const int *)left - *(const int *)right;
}

/* Its second argument is used after the callbacks, and after a call that never ends. */
static void sort(void) {
  int64_t bits = _wyinstr_initbits();
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof(int), compare);
  _wyinstr_init_call("sort", 2, 2); /* through a pointer, into a library */
  _wyinstr_mark_eval(1, &bits);
  _wyinstr_end_call();
}

static void wide(void) {
  int64_t bits = _wyinstr_initbits();
  for (int times = 0; times < 2; times++) _wyinstr_mark_eval(33, &bits);
  _wyinstr_end_call();
}

static void *worker(void *unused) {
  for (int round = 0; round < 10000; round++) {
    _wyinstr_init_call("worker", 1, 2);
    square_if(round % 4 == 0);
  }
  return unused;
}

static void dump(void) {
  _wyinstr_init_call("at_exit", 1, 2);
  square_if(0);
  _wyinstr_dump(stem);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  stem = argv[1];
  _wyinstr_init_call("too_early", 1, 2);
  square_if(1);
  _wyinstr_init_prof();
  atexit(dump);
  _wyinstr_end_call();

  for (int round = 0; round < 5; round++) {
    char name_at_two_addresses[2][5] = {"main", "main"};
    _wyinstr_init_call(name_at_two_addresses[round % 2], 3, 2);
    square_if(round < 2);
  }

  for (int round = 0; round < 3; round++) {
    _wyinstr_init_call("main", 4, 1);
    identity(round);
    _wyinstr_init_call("main", 5, 2);
    sort();
    _wyinstr_init_call("main", 6, 34);
    wide();
  }

  int64_t bits = _wyinstr_initbits();
  _wyinstr_init_call("wide", 1, 40);
  for (int8_t argument = -1; argument < 42; argument++) _wyinstr_mark_eval(argument, &bits);
  _wyinstr_end_call();

  pthread_t threads[4];
  for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, worker, NULL);
  for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
  _wyinstr_end_call();
  return 0;
}
