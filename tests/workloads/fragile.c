/* Work that a stop by a tracer could break. Each scene checks itself, and fails with a message.
 * usage: fragile SCENE MILLISECONDS */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define CHECK(condition)                                                                       \
    do {                                                                                       \
        if (!(condition)) {                                                                    \
            fprintf(stderr, "line %d: %s (errno %d)\n", __LINE__, #condition, errno);          \
            exit(1);                                                                           \
        }                                                                                      \
    } while (0)

enum { LARGE = 1 << 20 };

static char *program;
static long end;

static long wall_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int goes_on(void) { return wall_microseconds() < end; }

NOINLINE void work(void) { churn(20000); }

static void expect_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Calls that fail with EINTR after any stop. None may, and none may end early. */
static void waits(void) {
    int epoll = epoll_create1(0), sockets[2];
    struct epoll_event event;
    struct timespec short_time = {0, 100000};
    struct timeval timeout = {0, 1000};
    sigset_t none;
    sigemptyset(&none);
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    CHECK(!setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout));
    for (long turn = 0; goes_on(); turn++) {
        work();
        long began = wall_microseconds();
        CHECK(sigtimedwait(&none, NULL, &short_time) == -1 && errno == EAGAIN);
        CHECK(nanosleep(&short_time, NULL) == 0 && wall_microseconds() - began >= 200);
        work();
        if (turn % 4 == 0) {
            began = wall_microseconds();
            CHECK(epoll_wait(epoll, &event, 1, 1) == 0 && wall_microseconds() - began >= 1000);
        }
        if (turn % 64 == 0) {
            CHECK(read(sockets[0], &event, 1) == -1 && errno == EAGAIN);
        }
    }
}

/* Large reads and writes that return less after any stop. None may, and the bytes stay in order. */
static void transfers(void) {
    static unsigned char bytes[LARGE], received[LARGE];
    int ends[2][2], zero = open("/dev/zero", O_RDONLY);
    for (long at = 0; at < LARGE; at++) {
        bytes[at] = at % 251;
    }
    CHECK(!pipe(ends[0]) && !socketpair(AF_UNIX, SOCK_STREAM, 0, ends[1]));
    pid_t reader = fork();
    if (!reader) {
        close(ends[0][1]);
        for (long count = 1; count;) {
            for (long done = 0; done < LARGE && count; done += count) {
                CHECK((count = read(ends[0][0], received + done, LARGE - done)) >= 0);
            }
            CHECK(!count || !memcmp(bytes, received, LARGE));
            CHECK(!count || recv(ends[1][0], received, LARGE, MSG_WAITALL) == LARGE);
            CHECK(!memcmp(bytes, received, LARGE));
        }
        exit(0);
    }
    struct iovec parts[] = {{bytes, 1000}, {bytes + 1000, LARGE - 1000}};
    while (goes_on()) {
        CHECK(write(ends[0][1], bytes, LARGE) == LARGE);
        CHECK(writev(ends[1][1], parts, 2) == LARGE);
        CHECK(getrandom(received, LARGE / 8, 0) == LARGE / 8);
        CHECK(read(zero, received, LARGE) == LARGE && !received[LARGE / 8 - 1]);
    }
    close(ends[0][1]);
    expect_success(reader);
}

static volatile sig_atomic_t handled;

static void count_signal(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    handled += info->si_value.sival_int == handled;
}

/* Each signal arrives once, with its value, and one that should interrupt a wait does. */
static void signals(void) {
    struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO};
    sigset_t blocked, none;
    struct epoll_event event;
    int epoll = epoll_create1(0);
    sigemptyset(&none);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGRTMIN);
    CHECK(!sigaction(SIGRTMIN, &action, NULL));
    for (int sent = 0; goes_on(); sent += 2) {
        CHECK(!sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = sent}));
        CHECK(handled == sent + 1 && !sigprocmask(SIG_BLOCK, &blocked, NULL));
        CHECK(!sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = sent + 1}));
        CHECK(epoll_pwait(epoll, &event, 1, 5000, &none) == -1 && errno == EINTR);
        CHECK(handled == sent + 2 && !sigprocmask(SIG_UNBLOCK, &blocked, NULL));
    }
}

/* A busy child stops, stays stopped, goes on and dies, and its parent hears of each. */
static void job_control(void) {
    int status;
    clockid_t clock;
    struct timespec before, after;
    pid_t child = fork();
    while (!child) {
        work();
    }
    CHECK(!clock_getcpuclockid(child, &clock));
    while (goes_on()) {
        usleep(3000);
        CHECK(!kill(child, SIGSTOP) && waitpid(child, &status, WUNTRACED) == child);
        CHECK(WIFSTOPPED(status) && !clock_gettime(clock, &before));
        usleep(5000);
        CHECK(!clock_gettime(clock, &after));
        CHECK((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec < 2000000);
        CHECK(!kill(child, SIGCONT) && waitpid(child, &status, WCONTINUED) == child);
    }
    CHECK(!kill(child, SIGTERM) && waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

static void *spin_for_ever(void *unused) {
    for (;;) {
        work();
    }
    return unused;
}

static void *exec_from_thread(void *unused) {
    spin(3);
    execl(program, program, "brief", "0", NULL);
    return unused;
}

NOINLINE void brief(void) { spin(8); }

/* Children by vfork, by posix_spawn, and by an exec from one of several busy threads. */
static void spawns(void) {
    char *words[] = {program, "brief", "0", NULL};
    while (goes_on()) {
        pid_t child = vfork();
        if (!child) {
            execv(program, words);
            _exit(1);
        }
        expect_success(child);
        CHECK(!posix_spawn(&child, program, NULL, NULL, words, environ));
        expect_success(child);
        if (!(child = fork())) {
            pthread_t thread;
            pthread_create(&thread, NULL, spin_for_ever, NULL);
            pthread_create(&thread, NULL, exec_from_thread, NULL);
            spin_for_ever(NULL);
        }
        expect_success(child);
    }
}

/* Runs ./privileged with so many arguments that a stop often falls into the exec. */
static void privilege(void) {
    static char *words[20000] = {"./privileged", "is_root", "0"};
    for (int word = 3; word < 19999; word++) {
        words[word] = "x";
    }
    while (goes_on()) {
        pid_t child = fork();
        if (!child) {
            spin(2);
            execv(words[0], words);
            _exit(1);
        }
        expect_success(child);
    }
}

static void is_root(void) {
    CHECK(geteuid() == 0 && getuid() != 0);
    spin(15);
}

/* Says that it has begun and ended, for a test that kills the collector in between. */
static void survives(void) {
    puts("begun");
    fflush(stdout);
    waits();
    puts("ended");
}

static void leaks(void) {
    static void *volatile lost;
    spin(200);
    for (int turn = 0; turn < 10; turn++) {
        lost = malloc(4242);
    }
    CHECK(lost);
}

int main(int argc, char **argv) {
#define SCENE(name) {#name, name}
    struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(waits),  SCENE(transfers), SCENE(signals), SCENE(job_control), SCENE(brief),
                  SCENE(spawns), SCENE(privilege), SCENE(is_root), SCENE(survives),    SCENE(leaks)};
    CHECK(argc > 2);
    program = argv[0];
    end = wall_microseconds() + 1000 * atol(argv[2]);
    for (size_t index = 0; index < sizeof scenes / sizeof *scenes; index++) {
        if (!strcmp(argv[1], scenes[index].name)) {
            scenes[index].play();
            return 0;
        }
    }
    return 2;
}
