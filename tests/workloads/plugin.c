/* A library to load at run time. Define NAME to name its busy function. */
#include "spin.h"

NOINLINE void NAME(void) { spin(200); }

void run(void) { NAME(); }
