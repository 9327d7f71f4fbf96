// The `malloc` family. Each function calls the one that the program would have had without us.
//
// C++'s `new` calls `malloc`, and so do `strdup` and `reallocarray`. Replacing `new` too would change
// which one a plugin with a `new` of its own gets.

#include "hook.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

// The functions that we stand before. `pvalloc` is left out, since musl has none.
#define EACH_FUNCTION(DO) \
    DO(malloc) DO(calloc) DO(realloc) DO(free) DO(aligned_alloc) DO(memalign) DO(valloc) DO(posix_memalign) DO(prctl)
#define DECLARE(name) __typeof__(&name) name;
#define LOOK_UP(name) next.name = dlsym(RTLD_NEXT, #name);
static struct {
    EACH_FUNCTION(DECLARE)
} next;

// All are looked up at once, and early: a later lookup would clear a `dlerror` that the program has yet
// to read. Looking may allocate. The loader can do without that memory, so it gets none.
__attribute__((constructor)) static void find_next(void) {
    static __thread bool is_looking __attribute__((tls_model("initial-exec")));
    if (next.prctl || is_looking) return;
    is_looking = true;
    EACH_FUNCTION(LOOK_UP)
    is_looking = false;
}

#define NEXT(name) (next.name ? next.name : (find_next(), next.name))

// One function of the family may be built on another, which must not count the block again.
#define ALLOCATE(name, ...)                                        \
    ({                                                             \
        thread.paused++;                                           \
        void *allocated = NEXT(name) ? next.name(__VA_ARGS__) : 0; \
        thread.paused--;                                           \
        allocated;                                                 \
    })

#define COUNT(block, size) \
    if (is_due((uintptr_t)(block), size)) sample((uintptr_t)(block), size, CALLER)

// The usual case of `malloc` and `free` ends in a jump, and needs no frame.
__attribute__((noinline)) static void *careful_malloc(size_t size) {
    void *block = ALLOCATE(malloc, size);
    COUNT(block, size);
    return block;
}

EXPORTED void *malloc(size_t size) {
    if (UNLIKELY(size >= thread.left || !size || thread.paused || !next.malloc)) return careful_malloc(size);
    thread.left -= size;
    return next.malloc(size);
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
    size_t page = getauxval(AT_PAGESZ), whole_pages = size > -page ? size : (size + page - 1) & -page;
    void *block = ALLOCATE(memalign, page, whole_pages);
    COUNT(block, size);
    return block;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    thread.paused++;
    int error = NEXT(posix_memalign) ? next.posix_memalign(block, alignment, size) : ENOMEM;
    thread.paused--;
    if (!error) COUNT(*block, size);
    return error;
}

// In place or not, this frees the old block and allocates the whole new one. The old block leaves the
// table first, since another thread may be given its address at once.
EXPORTED void *realloc(void *old, size_t size) {
    struct block sampled = take_if_sampled((uintptr_t)old);
    void *block = ALLOCATE(realloc, old, size);
    bool has_failed = !block && size;
    if (sampled.id && !(has_failed && remember((uintptr_t)old, sampled))) send_freed(sampled);
    COUNT(block, size);
    return block;
}

__attribute__((noinline)) static void careful_free(void *block) {
    send_freed(take_if_sampled((uintptr_t)block));
    if (NEXT(free)) next.free(block);
}

EXPORTED void free(void *block) {
    if (may_be_sampled((uintptr_t)block) || UNLIKELY(!next.free)) return careful_free(block);
    next.free(block);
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
