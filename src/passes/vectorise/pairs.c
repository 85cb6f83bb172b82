/* Running two vectors of items at once. An item that sums over a row or a table is one long chain
 * of dependent instructions, fed by loads that all items share. Items are independent, so the steps
 * of two vectors may alternate: that gives two chains, and each shared step serves both. */
#include <ctype.h>
#include <string.h>

#include "passes/vectorise/state.h"

enum { FEWEST_SHARED_LOADS = 8 };

typedef struct {
    bool has_changed, parts_ways;
    int shared_loads;
} survey;

/* Calls `visit` for each word of a text, and for each character between words. */
static void for_words(const char *text, void (*visit)(const char *, size_t, void *), void *context)
{
    for (size_t length; *text; text += length) {
        for (length = 0; isalnum((unsigned char)text[length]) || text[length] == '_';) length++;
        length += !length;
        visit(text, length, context);
    }
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return word && strlen(word) == length && memcmp(text, word, length) == 0;
}

static void find_item(const char *text, size_t length, void *found)
{
    *(bool *)found |= is_word(text, length, "item");
}

static void mark_twins(const step_block *block, int weight, survey *found)
{
    FOR_EACH(each, block->steps) {
        step *s = *each;
        if (!s->is_live) continue;
        bool has_twin = s->has_twin || s->kind == STEP_EFFECT ||
                        (s->kind == STEP_VARIABLE && *s->declarator == FAMILY);
        for_words(s->text, find_item, &has_twin);
        FOR_EACH(use, s->uses) has_twin |= (*use)->has_twin;
        FOR_EACH(later, s->updates) has_twin |= (*later)->has_twin;
        found->has_changed |= has_twin != s->has_twin;
        found->parts_ways |= has_twin && s->kind >= STEP_IF && !s->is_flattened;
        found->shared_loads += !has_twin && s->is_unsafe ? weight : 0;
        s->has_twin = has_twin;
        mark_twins(&s->body, s->kind == STEP_LOOP ? FEWEST_SHARED_LOADS : weight, found);
    }
}

bool vec_pair_up(const step_block *body)
{
    survey found;
    do {
        found = (survey){0};
        mark_twins(body, 1, &found);
    } while (found.has_changed);
    return !found.parts_ways && found.shared_loads >= FEWEST_SHARED_LOADS;
}

typedef struct {
    const step *s;
    FILE *out;
} renaming;

static void rename_word(const char *text, size_t length, void *context)
{
    const renaming *r = context;
    bool is_twin = is_word(text, length, r->s->name);
    FOR_EACH(use, r->s->uses) is_twin |= (*use)->has_twin && is_word(text, length, (*use)->name);
    if (is_word(text, length, "item"))
        fputs("(item + lanes)", r->out);
    else
        fprintf(r->out, "%.*s%s", (int)length, text, is_twin ? "b" : "");
}

const char *vec_twin_text(printer *p, const step *s, const char *text)
{
    arena_text renamed;
    for_words(text, rename_word, &(renaming){s, arena_open_text(&renamed)});
    return arena_close_text(p->unit->memory, &renamed);
}
