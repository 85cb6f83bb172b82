/* Lists of words, and the quoting of response files and of $WEFT_CC. */
#include "support/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void words_add(arena *memory, words *list, const char *const *more)
{
    for (; *more; more++) LIST_PUSH(memory, *list, *more);
}

void words_join(arena *memory, words *list, words more)
{
    FOR_EACH(word, more) LIST_PUSH(memory, *list, *word);
}

bool words_have(words list, const char *word)
{
    FOR_EACH(each, list)
        if (strcmp(*each, word) == 0) return true;
    return false;
}

const char *words_joined(arena *memory, words list, const char *between)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    FOR_EACH(word, list) fprintf(out, "%s%s", word == list.items ? "" : between, *word);
    return arena_close_text(memory, &text);
}

words words_split(arena *memory, const char *text)
{
    words list = {0};
    char *to = arena_alloc(memory, strlen(text) + 1);
    for (;;) {
        while (isspace((unsigned char)*text)) text++;
        if (!*text) return list;
        LIST_PUSH(memory, list, to);
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1])
                *to++ = *++text;
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                *to++ = *text;
        }
        *to++ = '\0';
    }
}

words words_of_rule(arena *memory, const char *text)
{
    words list = {0};
    char *to = arena_alloc(memory, strlen(text) + 1);
    while (*(text += strspn(text, " \n"))) {
        LIST_PUSH(memory, list, to);
        for (; *text && *text != ' ' && *text != '\n'; text++) {
            const bool is_escape =
                text[1] && (*text == '$' ? text[1] == '$' : *text == '\\' && strchr(" #", text[1]));
            *to++ = *(text += is_escape);
        }
        *to++ = '\0';
    }
    return list;
}

const char *words_quote(arena *memory, words list)
{
    size_t bytes = 1;
    FOR_EACH(word, list) bytes += 2 * strlen(*word) + 3;
    char *text = arena_alloc(memory, bytes), *to = text;
    FOR_EACH(word, list) {
        *to++ = '"';
        for (const char *from = *word; *from; from++) {
            if (*from == '"' || *from == '\\') *to++ = '\\';
            *to++ = *from;
        }
        to = stpcpy(to, "\"\n");
    }
    return text;
}

/* A linker does not say "error", and gives its warnings and a function's name first. */
const char *first_error(arena *memory, const char *messages)
{
    char *rest = arena_format(memory, "%s", messages);
    const char *found = NULL;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *error = strcasestr(line, "error: ");
        if (error && !(found && starts_with(line, "collect2")) && !strstr(line, "linker command"))
            return error + strlen("error: ");
        if (!found && *line && !strstr(line, "warning: ") && !ends_with(line, ":")) found = line;
    }
    return found ? found : "no reason was given";
}

const char *text_hash(arena *memory, const char *text)
{
    return arena_format(memory, "%08" PRIx32, (uint32_t)XXH3_64bits(text, strlen(text)));
}

bool matches_one_of(const char *name, const char *patterns)
{
    for (size_t length; (length = strcspn(patterns += strspn(patterns, " "), " "));
         patterns += length) {
        const bool is_start = patterns[length - 1] == '*';
        if (!strncmp(name, patterns, length - is_start) && (is_start || !name[length])) return true;
    }
    return false;
}

bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool ends_with(const char *text, const char *end)
{
    const size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}
