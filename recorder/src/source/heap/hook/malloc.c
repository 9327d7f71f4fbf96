// The `malloc` family. Each function calls the one that the program would have had without us.
//
// C++'s `new` calls `malloc`, and so do `strdup` and `reallocarray`. Replacing `new` too would change
// which one a plugin with a `new` of its own gets.

#include "hook.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>

// Looking a function up may allocate. The loader can do without that memory, so it gets none.
static void *find_next(void **known, const char *name) {
    static __thread bool is_looking __attribute__((tls_model("initial-exec")));
    if (!*known && !is_looking) {
        is_looking = true;
        *known = dlsym(RTLD_NEXT, name);
        is_looking = false;
    }
    return *known;
}

#define NEXT(name)                                                     \
    ({                                                                 \
        static void *known;                                            \
        (__typeof__(&name))(known ? known : find_next(&known, #name)); \
    })

// One function of the family may be built on another, which must not count the block again.
#define ALLOCATE(name, ...)                             \
    ({                                                  \
        __typeof__(&name) next = NEXT(name);            \
        thread.paused++;                                \
        void *allocated = next ? next(__VA_ARGS__) : 0; \
        thread.paused--;                                \
        allocated;                                      \
    })

#define COUNT(block, size) \
    if (is_due((uintptr_t)(block), size)) sample((uintptr_t)(block), size, CALLER)

EXPORTED void *malloc(size_t size) {
    void *block = ALLOCATE(malloc, size);
    COUNT(block, size);
    return block;
}

EXPORTED void *calloc(size_t count, size_t size) {
    void *block = ALLOCATE(calloc, count, size);
    COUNT(block, count * size);
    return block;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    void *block = ALLOCATE(aligned_alloc, alignment, size);
    COUNT(block, size);
    return block;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    void *block = ALLOCATE(memalign, alignment, size);
    COUNT(block, size);
    return block;
}

EXPORTED void *valloc(size_t size) {
    void *block = ALLOCATE(valloc, size);
    COUNT(block, size);
    return block;
}

EXPORTED void *pvalloc(size_t size) {
    void *block = ALLOCATE(pvalloc, size);
    COUNT(block, size);
    return block;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    __typeof__(&posix_memalign) next = NEXT(posix_memalign);
    thread.paused++;
    int error = next ? next(block, alignment, size) : ENOMEM;
    thread.paused--;
    if (!error) COUNT(*block, size);
    return error;
}

// In place or not, this frees the old block and allocates the whole new one. The old block leaves the
// table first, since another thread may be given its address at once.
EXPORTED void *realloc(void *old, size_t size) {
    uint64_t id = take_if_sampled((uintptr_t)old);
    void *block = ALLOCATE(realloc, old, size);
    bool has_failed = !block && size;
    if (id && !(has_failed && remember((uintptr_t)old, id))) send_freed(id);
    COUNT(block, size);
    return block;
}

EXPORTED void free(void *block) {
    uint64_t id = take_if_sampled((uintptr_t)block);
    if (id) send_freed(id);
    __typeof__(&free) next = NEXT(free);
    if (next) next(block);
}

// A program calls this before it filters its own system calls.
EXPORTED int prctl(int option, ...) {
    va_list list;
    va_start(list, option);
    unsigned long words[4];
    for (int at = 0; at < 4; at++) words[at] = va_arg(list, unsigned long);
    va_end(list);
    if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP) is_filtered = true;
    return NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
}
