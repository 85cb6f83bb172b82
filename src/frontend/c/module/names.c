/* Spells C's names in Fortran. */
#include "frontend/c/module/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "frontend/c/libclang.h"

enum { LONGEST = 63, HASH_DIGITS = 8 };

const char *fortran_spelling(arena *memory, const char *in_c)
{
    char *text = arena_format(memory, "%s%s", isalpha((unsigned char)*in_c) ? "" : "c", in_c);
    for (char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    if (strlen(text) <= LONGEST) return text;
    return arena_format(memory, "%.*s_%s", LONGEST - HASH_DIGITS - 1, text,
                        text_hash(memory, in_c));
}

fortran_name *scope_add(arena *memory, fortran_scope *scope, const char *in_c)
{
    fortran_name *name = ARENA_NEW(memory, fortran_name);
    name->in_c = in_c;
    LIST_PUSH(memory, scope->names, name);
    return name;
}

static bool is_taken(const fortran_scope *scope, const char *text)
{
    FOR_EACH(word, scope->reserved) {
        if (strcasecmp(*word, text) == 0) return true;
    }
    FOR_EACH(name, scope->names) {
        if ((*name)->text && strcasecmp((*name)->text, text) == 0) return true;
    }
    return false;
}

/* Its position, from 1, among the names that differ from it only in case; 0 if there are none. */
static int rank_among_twins(const fortran_scope *scope, const fortran_name *name)
{
    int count = 0, rank = 0;
    FOR_EACH(other, scope->names) {
        count += strcasecmp((*other)->in_c, name->in_c) == 0;
        if (*other == name) rank = count;
    }
    return count > 1 ? rank : 0;
}

void scope_spell(arena *memory, fortran_scope *scope)
{
    /* Names that can stay as they are go first, so that no renaming takes one. */
    FOR_EACH(each, scope->names) {
        fortran_name *name = *each;
        if (!rank_among_twins(scope, name) && !is_taken(scope, name->in_c) &&
            strcmp(name->in_c, fortran_spelling(memory, name->in_c)) == 0)
            name->text = name->in_c;
    }
    FOR_EACH(each, scope->names) {
        fortran_name *name = *each;
        if (name->text) continue;
        const int rank = rank_among_twins(scope, name);
        const char *wish = rank ? arena_format(memory, "%s_%d", name->in_c, rank) : name->in_c;
        while (is_taken(scope, fortran_spelling(memory, wish)))
            wish = arena_format(memory, "%s_", wish);
        name->text = fortran_spelling(memory, wish);
    }
}

void note_renaming(const fortran_name *name, int indent, FILE *out)
{
    if (strcmp(name->in_c, name->text) != 0)
        fprintf(out, "%*s! In C: %.110s\n", indent, "", name->in_c);
}
