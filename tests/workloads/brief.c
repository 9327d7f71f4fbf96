/* brief COUNT MICROSECONDS: runs itself COUNT times, each process for that much CPU time.
   With a count of 0 it does the work itself. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

int main(int count, char **words) {
    if (count != 3) {
        return 2;
    }
    long processes = atol(words[1]);
    for (long index = 0; index < processes; index++) {
        if (fork() == 0) {
            execl(words[0], words[0], "0", words[2], NULL);
            _exit(1);
        }
        wait(NULL);
    }
    /* Reading the clock is time in the kernel, so a long run reads it seldom. */
    long microseconds = atol(words[2]);
    while (processes == 0 && cpu_microseconds() < microseconds) {
        churn(100000 + microseconds * 5);
    }
    return 0;
}
