/* The arena, on the C library's obstacks. */
#include "support/arena.h"

#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

struct arena {
    struct obstack stack;
};

void arena_exhausted(void)
{
    fputs("weftcc: error: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

arena *arena_create(void)
{
    arena *memory = malloc(sizeof *memory);
    if (!memory) arena_exhausted();
    obstack_begin(&memory->stack, 1 << 18);
    return memory;
}

void arena_destroy(arena *memory)
{
    obstack_free(&memory->stack, NULL);
    free(memory);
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

char *arena_vformat(arena *memory, const char *format, va_list arguments)
{
    obstack_vprintf(&memory->stack, format, arguments);
    obstack_1grow(&memory->stack, '\0');
    return obstack_finish(&memory->stack);
}

char *arena_format(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(memory, format, arguments);
    va_end(arguments);
    return text;
}

FILE *arena_open_text(arena_text *text)
{
    text->stream = open_memstream(&text->text, &text->bytes);
    if (!text->stream) arena_exhausted();
    return text->stream;
}

char *arena_close_text(arena *memory, arena_text *text)
{
    if (fclose(text->stream) != 0) arena_exhausted();
    char *kept = arena_copy(memory, text->text, text->bytes + 1);
    free(text->text);
    return kept;
}

void *arena_grow(arena *memory, void *items, int count, int *capacity, size_t item_bytes)
{
    if (count < *capacity) return items;
    *capacity = count ? 2 * count : 4;
    void *grown = arena_alloc(memory, (size_t)*capacity * item_bytes);
    return count ? memcpy(grown, items, (size_t)count * item_bytes) : grown;
}
