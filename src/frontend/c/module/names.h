/* Fortran's names ignore case, start with a letter and have at most 63 characters. A scope gathers
 * all its C names before it spells any, so that of `n` and `N` neither keeps a spelling that could
 * be taken for the other. */
#ifndef WEFT_FRONTEND_C_MODULE_NAMES_H
#define WEFT_FRONTEND_C_MODULE_NAMES_H

#include "support/words.h"

typedef struct {
    const char *in_c;
    const char *text; /* from scope_spell */
} fortran_name;

typedef struct {
    LIST(fortran_name *) names;
    words reserved;
} fortran_scope;

fortran_name *scope_add(arena *memory, fortran_scope *scope, const char *in_c);
void scope_spell(arena *memory, fortran_scope *scope);

/* The nearest name that Fortran allows. */
const char *fortran_spelling(arena *memory, const char *in_c);

/* Writes a comment line that gives the C name, if Fortran's differs. */
void note_renaming(const fortran_name *name, int indent, FILE *out);

#endif
