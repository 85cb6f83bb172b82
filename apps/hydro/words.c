/* CloverLeaf's lexical rules: blanks, comments, blocks and continued lines.
 *
 * CloverLeaf takes every byte above 127 for a blank, so that it reads a number with a typographic
 * minus as positive. Here only true spaces are blanks, and any other such run is a word of its own,
 * which the deck reader then reports. */
#include "words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

enum { REFERENCE_COLUMNS = 100, DEEPEST_BLOCK = 32 };

typedef struct lexer {
    const char *path;
    word_list list;
    int line, statement;
    bool in_clover, finished;
    word skipped[DEEPEST_BLOCK]; /* the markers of the other blocks that are open */
    int depth;
} lexer;

static bool starts_with(const char *text, const char *end, const char *prefix)
{
    return (size_t)(end - text) >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

/* The bytes of the blank at `text`, or 0 if there is none. */
static size_t blank_bytes(const char *text, const char *end)
{
    static const char *const spaces[] = {"\xA0",   "\u00A0", "\u2002", "\u2003", "\u2007", "\u2009",
                                         "\u200A", "\u200B", "\u202F", "\u3000", "\uFEFF"};
    const unsigned char c = (unsigned char)*text;
    if (c < 128) return c <= ' ' || c == 127 || c == '=' || c == ',';
    for (size_t k = 0; k < sizeof spaces / sizeof *spaces; k++)
        if (starts_with(text, end, spaces[k])) return strlen(spaces[k]);
    return 0;
}

static const char *past_blanks(const char *text, const char *end)
{
    for (size_t bytes; text < end && (bytes = blank_bytes(text, end)) > 0;) text += bytes;
    return text;
}

static const char *past_word(const char *text, const char *end)
{
    const bool ascii = isascii(*text);
    while (text < end && isascii(*text) == ascii && !blank_bytes(text, end)) text++;
    return text;
}

static word word_between(const lexer *l, const char *start, const char *end)
{
    char *text = formatted("%.*s", (int)(end - start), start);
    for (char *c = text; *c; c++) *c = (char)tolower((unsigned char)*c);
    return (word){text, l->line, l->statement, false, false};
}

static void close_block(lexer *l, const char *name)
{
    if (l->depth > 0) {
        const word open = l->skipped[l->depth - 1];
        if (strcmp(open.text + 1, name) != 0)
            fail_at(l->path, l->line, "*end%s does not close the %s of line %d; add *end%s", name,
                    open.text, open.line, open.text + 1);
        free(l->skipped[--l->depth].text);
    } else if (l->in_clover && strcmp(name, "clover") == 0) {
        l->finished = true;
    } else {
        fail_at(l->path, l->line, "*end%s has no *%s before it", name, name);
    }
}

/* Takes the marker's text. */
static void read_marker(lexer *l, word marker)
{
    if (strncmp(marker.text, "*end", 4) == 0) {
        close_block(l, marker.text + 4);
    } else if (strncmp(marker.text, "*select:", 8) == 0) {
        warn_at(l->path, l->line, "*select: is ignored");
    } else if (strcmp(marker.text, "*clover") == 0 && !l->in_clover && l->depth == 0) {
        l->in_clover = true;
        l->list.block_line = l->line;
    } else {
        if (l->depth == DEEPEST_BLOCK)
            fail_at(l->path, l->line, "blocks are nested more than %d deep", DEEPEST_BLOCK);
        l->skipped[l->depth++] = marker;
        return;
    }
    free(marker.text);
}

static void append(word_list *list, word w)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 64;
        list->words = resized(list->words, list->capacity * sizeof w);
    }
    list->words[list->count++] = w;
}

/* Returns whether a backslash joins the next line on. */
static bool read_words(lexer *l, const char *start, const char *end)
{
    const char *last_end = start;
    bool joins = false, after_hash = false, is_long = false;
    for (const char *at; !joins && (at = past_blanks(last_end, end)) < end;) {
        const bool after_comma = at == last_end + 1 && *last_end == ',' && last_end > start;
        last_end = past_word(at, end);
        after_hash |= *at == '#';
        is_long |= !after_hash && last_end - start > REFERENCE_COLUMNS;
        joins = *at == '\\' && last_end == at + 1;
        if (joins) break;
        word w = word_between(l, at, last_end);
        w.after_comma = after_comma;
        w.after_hash = after_hash;
        append(&l->list, w);
    }
    if (is_long)
        warn_at(l->path, l->line,
                "the whole line is read, but CloverLeaf would drop what follows column %d; "
                "continue it with a backslash",
                REFERENCE_COLUMNS);
    return joins;
}

static void read_line(lexer *l, const char *start, const char *end)
{
    for (const char *c = start; c < end; c++)
        if (*c == '!' || *c == ';') end = c;
    const char *first = past_blanks(start, end);
    if (first == end) return;
    bool joins = false;
    if (*first == '*' && first + 1 < end && isalpha((unsigned char)first[1]))
        read_marker(l, word_between(l, first, past_word(first, end)));
    else if (l->in_clover && l->depth == 0)
        joins = read_words(l, start, end);
    if (!joins) l->statement++;
}

static _Noreturn void fail_without_block(const lexer *l, const char *text, size_t bytes)
{
    if (memchr(text, '\0', bytes))
        fail_at(l->path, 1,
                "this is UTF-16 or not text at all; save a deck as ASCII or UTF-8, and give a "
                "checkpoint with --restart");
    if (l->depth > 0)
        fail_at(l->path, l->skipped[0].line,
                "%s opens a block that is skipped to the end of the file; a deck begins *clover",
                l->skipped[0].text);
    fail_at(l->path, 1, "no line begins *clover; the settings go between *clover and *endclover");
}

word_list words_of(const char *path, const char *text, size_t bytes)
{
    lexer l = {.path = path};
    const char line_end = memchr(text, '\n', bytes) ? '\n' : '\r';
    for (const char *at = text, *end = text + bytes; at < end && !l.finished;) {
        const char *newline = memchr(at, line_end, (size_t)(end - at));
        l.line++;
        read_line(&l, at, newline ? newline : end);
        at = newline ? newline + 1 : end;
    }
    if (!l.in_clover) fail_without_block(&l, text, bytes);
    if (l.depth > 0)
        fail_at(path, l.skipped[0].line,
                "%s opens a block that hides the rest of the deck; close it with *end%s, or end "
                "the deck with *endclover",
                l.skipped[0].text, l.skipped[0].text + 1);
    return l.list;
}

void words_free(word_list *list)
{
    for (size_t k = 0; k < list->count; k++) free(list->words[k].text);
    free(list->words);
}
