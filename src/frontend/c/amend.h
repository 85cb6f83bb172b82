/* What the files that add to a file's own code share. What they add either holds no line's end, or
 * has a line marker after its last, so every line keeps its number. */
#ifndef WEFT_FRONTEND_C_AMEND_H
#define WEFT_FRONTEND_C_AMEND_H

#include "frontend/c/source.h"

typedef struct {
    unsigned offset, replaced; /* it stands in place of so many bytes */
    int order;                 /* among those at one offset */
    const char *text;
} addition;

typedef struct {
    c_source *source;
    arena *memory;
    const char *text;
    LIST(addition) additions;
} amendment;

/* amend.c */
__attribute__((format(printf, 3, 4))) void amend_at(amendment *a, unsigned offset,
                                                    const char *format, ...);

void replace_text(amendment *a, unsigned start, unsigned end, const char *text);

/* ../directives/hooks.c */
void add_hooks(amendment *a, const host_plan *plan);

/* stack_marks.c */
void add_stack_marks(amendment *a);

/* ---- escapes.c ---- */

typedef struct escapes escapes;

/* For the definitions of a file's functions. */
escapes *escapes_find(arena *memory, const char *text, cursors functions);
void escapes_release(escapes *e);
/* Whether a launch may be given the address of a local variable, or of a call of alloca. */
bool address_escapes(escapes *e, CXCursor object);
/* Whether a function, or one of this file that it calls, calls a launcher. */
bool function_launches(escapes *e, CXCursor function);
/* The same for a statement under a directive. */
bool function_has_loops(escapes *e, CXCursor function);
bool is_alloca_call(arena *memory, CXCursor expression);

#endif
