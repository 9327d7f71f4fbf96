// String functions for the hooks, which cannot count on the C library being ready.

// The rest of `text` if it starts with `prefix`, and otherwise null.
static inline char *after(char *text, const char *prefix) {
    while (*prefix)
        if (*text++ != *prefix++) return 0;
    return text;
}

static inline int equal(const char *one, const char *other) {
    const char *rest = after((char *)one, other);
    return rest && !*rest;
}

// The value of a variable, or null.
static inline char *variable(char **environment, const char *name) {
    for (; environment && *environment; environment++) {
        char *rest = after(*environment, name);
        if (rest && *rest == '=') return rest + 1;
    }
    return 0;
}
