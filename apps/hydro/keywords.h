/* Reads a deck's words against a table of keywords, each of which sets a member of a struct. */
#ifndef HYDRO_KEYWORDS_H
#define HYDRO_KEYWORDS_H

#include "words.h"

typedef enum {
    VALUE_INTEGER,         /* sets an int64_t */
    VALUE_REAL,            /* sets a double */
    VALUE_FLAG,            /* sets a bool: to true, unless a 0 follows */
    VALUE_GEOMETRY,        /* sets an int to a SHAPE_ */
    VALUE_IGNORED_INTEGER, /* the rest set nothing */
    VALUE_IGNORED_REALS,   /* one or more */
    VALUE_IGNORED_WORD,
    VALUE_NONE
} value_kind;

/* A table ends with a NULL name. */
typedef struct keyword {
    const char *name;
    value_kind kind;
    size_t offset;
} keyword;

typedef struct word_reader {
    const char *path;
    word_list list;
    size_t next;
    const keyword *last; /* whose value was read last, or NULL */
} word_reader;

/* The index of the name in the table, or -1. */
int keyword_index(const keyword *table, const char *name);

/* The keyword of the table that is fewest edits from the text. */
const char *nearest_keyword(const keyword *table, const char *text);

/* Reads the value that follows the keyword just read into the target's member. Returns the line of
 * the value. */
int read_value(word_reader *r, const keyword *k, void *target);

/* Fails on the word just read, which is no keyword, and names the nearest that is. */
_Noreturn void refuse_word(const word_reader *r, const char *nearest);

/* Whether another word follows on the same line, or on one that is joined to it. */
bool line_goes_on(const word_reader *r);

#endif
