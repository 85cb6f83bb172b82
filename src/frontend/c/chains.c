/* libclang takes quadratic time over a long chain of operators or of `else if`: minutes for 100,000
 * links. A chain of prefixes fills its stack. So the raw text is scanned for such chains first. A
 * cast before a sign is miscounted as a term, so only twice the limit is refused here; the exact
 * limit, and chains made by macros, come after parsing. */
#include <ctype.h>
#include <string.h>

#include "frontend/c/lower.h"

enum { MAX_BRACKETS = 1024 };

typedef struct {
    int terms, factors, prefixes, statements;
} chain;

static bool is_in_operand(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$' || (c & 0x80);
}

/* The last character of the name or number that starts here. */
static const char *end_of_operand(const char *at)
{
    const bool is_number = isdigit((unsigned char)*at) || *at == '.';
    while (is_in_operand(at[1]) ||
           (is_number && strchr("eEpP", *at) && (at[1] == '+' || at[1] == '-')))
        at++;
    return at;
}

/* The last character of the comment or quotation that starts here, or NULL if none does. */
static const char *end_of_prose(const char *at)
{
    if (at[0] == '/' && at[1] == '/') return strchrnul(at, '\n') - 1;
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 1 : at + strlen(at) - 1;
    }
    if (*at != '"' && *at != '\'') return NULL;
    const char quote = *at;
    while (at[1] && at[1] != '\n') {
        at++;
        if (*at == quote) break;
        at += *at == '\\' && at[1];
    }
    return at;
}

static void count_operator(chain *c, char op, bool follows_operand)
{
    if (!strchr("+-*/%!~", op))
        *c = (chain){.statements = c->statements};
    else if (!follows_operand)
        c->prefixes++;
    else if (strchr("+-", op))
        *c = (chain){c->terms + 1, .statements = c->statements};
    else
        c->factors++;
}

static bool is_word(const char *at, const char *word)
{
    return strncmp(at, word, strlen(word)) == 0 && !is_in_operand(at[strlen(word)]);
}

/* A statement is within the last one if it follows that one's condition, or its `else`. */
static void count_word(chain *c, const char *at, const char *previous)
{
    c->prefixes = 0;
    if (is_word(at, "if") || is_word(at, "for") || is_word(at, "while") || is_word(at, "switch"))
        c->statements = *previous == ')' || is_word(previous, "else") ? c->statements + 1 : 0;
}

static const char *find_long_chain(const char *text)
{
    chain open[MAX_BRACKETS + 1] = {{0}}, *c = open;
    const char *previous = ";"; /* the start of the token before */
    for (const char *at = text; *at; at++) {
        const char *end = end_of_prose(at);
        if (end) at = end;
        if (end || isspace((unsigned char)*at) || *at == '\\') continue;
        const char *token = at;
        if (is_in_operand(*at)) {
            count_word(c, at, previous);
            at = end_of_operand(at);
        } else if (*at == '(' || *at == '[') {
            if (c == open + MAX_BRACKETS) return NULL; /* libclang soon refuses that */
            c->prefixes += *previous == ')';
            *++c = (chain){0};
        } else if (*at == ')' || *at == ']') {
            c -= c > open;
        } else {
            count_operator(c, *at, is_in_operand(*previous) || strchr(")]", *previous));
        }
        if (c->terms + c->factors + c->prefixes + c->statements > 2 * MAX_SYNTAX_DEPTH)
            return token;
        previous = token;
    }
    return NULL;
}

bool chains_are_short(ir_unit *unit, const char *text)
{
    const char *excess = text && strstr(text, "WEFT_KERNEL") ? find_long_chain(text) : NULL;
    if (!excess) return true;
    ir_place place = {unit->file, 1, 1};
    for (; text < excess; text++) {
        place.line += *text == '\n';
        place.column = *text == '\n' ? 1 : place.column + 1;
    }
    ir_error(unit, place, "this is nested more than %d deep; split it into statements",
             MAX_SYNTAX_DEPTH);
    return false;
}
