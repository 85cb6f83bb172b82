/* A message built in pieces, with no allocation. What does not fit is dropped. */
#ifndef WEFT_SUPPORT_TEXT_H
#define WEFT_SUPPORT_TEXT_H

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "support/error.h"

struct text {
    char string[MESSAGE_BYTES];
};

__attribute__((format(printf, 2, 3))) static inline void text_add(struct text *text,
                                                                  const char *format, ...)
{
    const size_t used = strlen(text->string);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->string + used, sizeof text->string - used, format, arguments);
    va_end(arguments);
}

/* Starts the next entry of a list. */
static inline void text_separate(struct text *text, const char *separator)
{
    if (text->string[0]) text_add(text, "%s", separator);
}

/* Whether it is one of the words in a list that spaces separate. */
static inline bool text_has_word(const char *list, const char *word)
{
    for (size_t length; (length = strcspn(list += strspn(list, " "), " ")); list += length)
        if (strncmp(list, word, length) == 0 && !word[length]) return true;
    return false;
}

/* Reads a size such as 4096, 200M or 2G. Anything else changes nothing. */
static inline bool text_to_bytes(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMG";
    char *end;
    const uint64_t count = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    const int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (!isdigit((unsigned char)*text) || end[unit != NULL] || count > (uint64_t)INT64_MAX >> shift)
        return false;
    *bytes = count << shift;
    return true;
}

#endif
