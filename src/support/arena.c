/* The arena, on the C library's obstacks. An attempt keeps a ring of the blocks that it has taken
 * from the heap, so that it can be abandoned at any point. */
#include "support/arena.h"

#include <obstack.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define obstack_chunk_alloc allocate_chunk
#define obstack_chunk_free arena_heap_free

struct arena {
    struct obstack stack;
};

/* Leads each block. Outside an attempt, it is a ring by itself. */
typedef struct heading {
    _Alignas(max_align_t) struct heading *next;
    struct heading *previous;
} heading;

typedef struct {
    heading blocks;
    jmp_buf stop;
} attempt;

static _Thread_local attempt *current;
static _Thread_local arena_text *newest_text;

/* ---- The heap ---- */

static void *try_to_resize(void *block, size_t bytes)
{
    heading *old = block ? (heading *)block - 1 : NULL;
    const bool is_alone = old ? old->next == old : !current;
    heading *own = realloc(old, sizeof *own + bytes);
    if (!own) return NULL;
    if (is_alone)
        *own = (heading){own, own};
    else if (!block)
        *own = (heading){current->blocks.next, &current->blocks};
    own->next->previous = own->previous->next = own;
    return own + 1;
}

void *arena_heap_resize(void *block, size_t bytes)
{
    block = try_to_resize(block, bytes);
    if (!block) arena_exhausted();
    return block;
}

void arena_heap_free(void *block)
{
    if (!block) return;
    heading *own = (heading *)block - 1;
    own->next->previous = own->previous;
    own->previous->next = own->next;
    free(own);
}

void arena_exhausted(void)
{
    if (!current) {
        fputs("weftcc: error: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    for (; newest_text; newest_text = newest_text->older) fclose(newest_text->stream);
    longjmp(current->stop, 1);
}

static bool runs_to_end(void (*work)(arena *, void *), void *context)
{
    if (setjmp(current->stop)) return false;
    work(arena_create(), context);
    return true;
}

bool arena_attempt(void (*work)(arena *memory, void *context), void *context)
{
    attempt own = {.blocks = {&own.blocks, &own.blocks}};
    attempt *const outer = current;
    current = &own;
    const bool is_done = runs_to_end(work, context);
    for (heading *block = own.blocks.next, *next; block != &own.blocks; block = next) {
        next = block->next;
        free(block);
    }
    current = outer;
    return is_done;
}

/* ---- Arenas ---- */

static void *allocate_chunk(long bytes)
{
    return arena_heap_resize(NULL, (size_t)bytes);
}

arena *arena_create(void)
{
    arena *memory = arena_heap_resize(NULL, sizeof *memory);
    obstack_begin(&memory->stack, 1 << 18);
    return memory;
}

void arena_destroy(arena *memory)
{
    obstack_free(&memory->stack, NULL);
    arena_heap_free(memory);
}

void *arena_alloc(arena *memory, size_t bytes)
{
    return memset(obstack_alloc(&memory->stack, bytes), 0, bytes);
}

void *arena_copy(arena *memory, const void *data, size_t bytes)
{
    void *copy = arena_alloc(memory, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

/* Not obstack_vprintf, which would leave the C library by longjmp. */
char *arena_vformat(arena *memory, const char *format, va_list arguments)
{
    char usual[256];
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(usual, sizeof usual, format, again);
    va_end(again);
    if (length < 0) arena_exhausted();
    const size_t bytes = (size_t)length + 1;
    if (bytes <= sizeof usual) return arena_copy(memory, usual, bytes);
    char *text = arena_alloc(memory, bytes);
    if (vsnprintf(text, bytes, format, arguments) < 0) arena_exhausted();
    return text;
}

char *arena_format(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(memory, format, arguments);
    va_end(arguments);
    return text;
}

/* A memory stream would drop text without a word when it cannot grow. */
static ssize_t add_text(void *cookie, const char *data, size_t bytes)
{
    arena_text *text = cookie;
    if (text->bytes + bytes > text->capacity) {
        char *grown = try_to_resize(text->text, 2 * text->bytes + bytes);
        text->has_failed |= !grown;
        if (!grown) return (ssize_t)bytes;
        text->text = grown;
        text->capacity = 2 * text->bytes + bytes;
    }
    if (bytes) memcpy(text->text + text->bytes, data, bytes);
    text->bytes += bytes;
    return (ssize_t)bytes;
}

FILE *arena_open_text(arena_text *text)
{
    *text = (arena_text){.older = newest_text};
    text->stream = fopencookie(text, "w", (cookie_io_functions_t){.write = add_text});
    if (!text->stream) arena_exhausted();
    newest_text = text;
    return text->stream;
}

char *arena_close_text(arena *memory, arena_text *text)
{
    arena_text **link = &newest_text;
    while (*link != text) link = &(*link)->older;
    *link = text->older;
    if (fclose(text->stream) != 0 || text->has_failed) arena_exhausted();
    char *kept = arena_alloc(memory, text->bytes + 1);
    if (text->bytes) memcpy(kept, text->text, text->bytes);
    arena_heap_free(text->text);
    return kept;
}

void *arena_grow(arena *memory, void *items, int count, int *capacity, size_t item_bytes)
{
    if (count < *capacity) return items;
    *capacity = count ? 2 * count : 4;
    void *grown = arena_alloc(memory, (size_t)*capacity * item_bytes);
    return count ? memcpy(grown, items, (size_t)count * item_bytes) : grown;
}
