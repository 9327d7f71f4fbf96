/* Waits in known ways. usage: waits SCENE */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The empty statement keeps a last call from becoming a jump. */
#define SCENE __attribute__((noinline, noipa))
#define STAY __asm__ volatile("")

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds) {
    for (double end = now() + seconds; now() < end;)
        for (volatile int turn = 0; turn < 20000; turn++) continue;
}

static SCENE void *hold_lock(void *unused) {
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&barrier);
    usleep(600000);
    pthread_mutex_unlock(&lock);
    return unused;
}

static SCENE void wait_for_lock(void) { pthread_mutex_lock(&lock); STAY; }

static SCENE void wait_for_child(void) {
    if (!fork()) _exit(usleep(300000));
    wait(0);
    STAY;
}

static SCENE void take_naps(void) {
    for (int nap = 0; nap < 20; nap++) usleep(10000);
    STAY;
}

static SCENE void read_pipe(void) {
    int ends[2];
    char letter;
    if (pipe(ends)) abort();
    if (!fork()) _exit(usleep(200000));
    close(ends[1]);
    if (read(ends[0], &letter, 1)) abort();
}

static SCENE void *side_by_side(void *unused) { spin(0.5); return unused; }
static SCENE void alone(void) { spin(0.5); }
static SCENE void *idle_worker(void *unused) { pthread_mutex_lock(&lock); return unused; }
static SCENE void *poll_for_ever(void *unused) { for (;;) usleep(20000); return unused; }
static SCENE void hold_things_up(void) { usleep(400000); STAY; }

static void start(void *(*function)(void *), int count) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    while (count--) pthread_create(&thread, &small, function, 0);
}

int main(int count, char **words) {
    const char *scene = count > 1 ? words[1] : "";
    if (!strcmp(scene, "kinds")) {
        pthread_barrier_init(&barrier, 0, 2);
        start(hold_lock, 1);
        pthread_barrier_wait(&barrier);
        wait_for_lock();
        wait_for_child();
        take_naps();
        read_pipe();
    } else if (!strcmp(scene, "shares")) {
        pthread_mutex_lock(&lock);
        start(idle_worker, 3);
        start(poll_for_ever, 1);
        pthread_t threads[2];
        for (int n = 0; n < 2; n++) pthread_create(&threads[n], 0, side_by_side, 0);
        for (int n = 0; n < 2; n++) pthread_join(threads[n], 0);
        alone();
        hold_things_up();
        usleep(100000);
    } else if (!strcmp(scene, "crowd")) {
        pthread_mutex_lock(&lock);
        start(idle_worker, 1000);
        for (volatile long turn = 0; turn < atol(words[2]) * 1000000; turn++) continue;
    } else {
        return 2;
    }
    return 0;
}
