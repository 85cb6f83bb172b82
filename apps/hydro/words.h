/* Splits a CloverLeaf deck into the words of its *clover block. */
#ifndef HYDRO_WORDS_H
#define HYDRO_WORDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct word {
    char *text;       /* in lower case */
    int line;         /* in the file, from 1 */
    int statement;    /* equal for the words of a line and of those that backslashes join to it */
    bool after_comma; /* one comma, and nothing else, parts it from the word before */
    bool after_hash;  /* it, or an earlier word of its line, begins with # */
} word;

typedef struct word_list {
    word *words;
    size_t count, capacity;
    int block_line; /* where *clover stands */
} word_list;

/* Fails if the text has no *clover block or its markers do not match. `path` is for messages. */
word_list words_of(const char *path, const char *text, size_t bytes);
void words_free(word_list *list);

#endif
