/* Memory for one run of the compiler. Everything is allocated from an arena and freed with it, so
 * no pass owns anything. Running out of memory ends the process with a message, except within
 * arena_attempt. */
#ifndef WEFT_SUPPORT_ARENA_H
#define WEFT_SUPPORT_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct arena arena;

arena *arena_create(void);
void arena_destroy(arena *memory);

/* For an allocation that failed outside an arena. */
_Noreturn void arena_exhausted(void);

/* Calls `work` with an arena of its own. If memory runs out, it abandons the work and returns
 * false. Either way it frees the arenas, streams and hash tables that the work made. */
bool arena_attempt(void (*work)(arena *memory, void *context), void *context);

/* realloc and free, for what an attempt must be able to free. The first never gives NULL. */
void *arena_heap_resize(void *block, size_t bytes);
void arena_heap_free(void *block);

/* Zeroed, and aligned for any type. */
void *arena_alloc(arena *memory, size_t bytes);
void *arena_copy(arena *memory, const void *data, size_t bytes);
__attribute__((format(printf, 2, 3))) char *arena_format(arena *memory, const char *format, ...);
char *arena_vformat(arena *memory, const char *format, va_list arguments);

/* A stream whose text goes to an arena when it is closed. */
typedef struct arena_text {
    FILE *stream;
    char *text;
    size_t bytes, capacity;
    bool has_failed;
    struct arena_text *older; /* that this thread has open */
} arena_text;

FILE *arena_open_text(arena_text *text);
char *arena_close_text(arena *memory, arena_text *text);

#define ARENA_NEW(memory, T) ((T *)arena_alloc(memory, sizeof(T)))
#define ARENA_ARRAY(memory, T, count) ((T *)arena_alloc(memory, sizeof(T) * (size_t)(count)))

/* A growing array; all zeros is empty. A push may move the items. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type and `item` a name. */
#define LIST(T)              \
    struct {                 \
        T *items;            \
        int count, capacity; \
    }

#define LIST_PUSH(memory, list, ...)                                                    \
    do {                                                                                \
        const __typeof__(*(list).items) pushed_ = __VA_ARGS__;                          \
        (list).items = arena_grow(memory, (list).items, (list).count, &(list).capacity, \
                                  sizeof *(list).items);                                \
        (list).items[(list).count++] = pushed_;                                         \
    } while (0)

/* Runs with `item` pointing at each of a list's items. */
#define FOR_EACH(item, list)                             \
    for (__typeof__(*(list).items) *item = (list).items; \
         item && item < (list).items + (list).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for one more item. */
void *arena_grow(arena *memory, void *items, int count, int *capacity, size_t item_bytes);

#endif
