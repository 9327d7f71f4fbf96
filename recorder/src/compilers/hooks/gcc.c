// Makes GCC time its passes, and moves the table to the file that PERFOLIO_TIMINGS names.
//
// The flag -ftime-report would be stored in the debug information, and change the output. So this
// starts GCC's timers by the function that the flag leads to. The table is the last thing that GCC
// prints to standard error.

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "../../preload/text.h"

// GCC exports its functions for plugins, unless it was built without them.
void timevar_init(void) __asm__("_Z12timevar_initv") __attribute__((weak));

// The table's file once the table has begun, and what was standard error until then.
static int table = -1, standard_error = -1;

__attribute__((constructor)) static void start(void) {
    if (timevar_init) timevar_init();
}

static int print(FILE *stream, const char *format, va_list values) {
    const char *timings = variable(environ, "PERFOLIO_TIMINGS");
    int is_heading = after((char *)format, "\n%-35s") || after((char *)format, "\nExecution times");
    if (timings && table < 0 && stream == stderr && is_heading) {
        table = open(timings, O_RDWR | O_CREAT | O_TRUNC, 0600);
        fflush(stderr);
        standard_error = dup(STDERR_FILENO);
        dup2(table >= 0 ? table : open("/dev/null", O_WRONLY), STDERR_FILENO);
    }
    return vfprintf(stream, format, values);
}

int fprintf(FILE *stream, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int printed = print(stream, format, values);
    va_end(values);
    return printed;
}

// What a fortified build calls in place of fprintf.
int __fprintf_chk(FILE *stream, int level, const char *format, ...) {
    (void)level;
    va_list values;
    va_start(values, format);
    int printed = print(stream, format, values);
    va_end(values);
    return printed;
}

// A user who has asked for the table gets it too.
__attribute__((destructor)) static void end(void) {
    if (table < 0 || !variable(environ, "PERFOLIO_SHOW_TIMINGS")) return;
    fflush(stderr);
    lseek(table, 0, SEEK_SET);
    char text[4096];
    for (ssize_t length; (length = read(table, text, sizeof text)) > 0;)
        if (write(standard_error, text, length) != length) return;
}
