/* Points the loaded objects' calls of a function at another, whatever order they were linked in. */
#ifndef WEFT_RUNTIME_INTERPOSE_REBIND_H
#define WEFT_RUNTIME_INTERPOSE_REBIND_H

#include <stdbool.h>
#include <stddef.h>

typedef void (*any_function)(void);

struct rebinding {
    const char *name;
    any_function from, to;
};

/* As dlsym, but it leaves nothing for the program's dlerror. */
any_function rebind_lookup(void *library, const char *name);

/* Whether something other than `function` answers to this name, as a profiler's wrapper does. */
bool rebind_is_taken(const char *name, any_function function);

/* Rises whenever an object is loaded. */
unsigned long long rebind_count_loads(void);

void rebind_sort(struct rebinding *list, size_t count);

/* Takes a sorted list. The object that defines a function keeps its own calls. */
void rebind(const struct rebinding *list, size_t count);

/* Rebinds one function, and only in the object that holds the address. */
void rebind_within(const void *address, const struct rebinding *rebinding);

#endif
