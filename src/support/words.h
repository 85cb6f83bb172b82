/* Command lines as lists of words. No word ever passes through a shell. */
#ifndef WEFT_SUPPORT_WORDS_H
#define WEFT_SUPPORT_WORDS_H

#include <stdbool.h>

#include "support/arena.h"

typedef LIST(const char *) words;

#define WORDS_ADD(memory, list, ...) words_add(memory, list, (const char *[]){__VA_ARGS__, NULL})

/* Adds the words before the first NULL. */
void words_add(arena *memory, words *list, const char *const *more);
void words_join(arena *memory, words *list, words more);
bool words_have(words list, const char *word);
/* As one text, with `between` between them. */
const char *words_joined(arena *memory, words list, const char *between);

/* As compilers read a response file: blanks part words, and quotes and backslashes protect. */
words words_split(arena *memory, const char *text);
/* The paths in a rule for make, as cc -M writes it. */
words words_of_rule(arena *memory, const char *text);
/* The reverse of words_split. */
const char *words_quote(arena *memory, words list);

/* The gist of a compiler's or a linker's messages, in one line. */
const char *first_error(arena *memory, const char *messages);

/* Eight hex digits. */
const char *text_hash(arena *memory, const char *text);

/* `patterns` has spaces between them. One that ends with `*` stands for all that start so. */
bool matches_one_of(const char *name, const char *patterns);

bool starts_with(const char *text, const char *start);
bool ends_with(const char *text, const char *end);

#endif
