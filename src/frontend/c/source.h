/* A parsed file, as the front end's own files see it. */
#ifndef WEFT_FRONTEND_C_SOURCE_H
#define WEFT_FRONTEND_C_SOURCE_H

#include "frontend/c/frontend.h"
#include "frontend/c/libclang.h"

typedef struct assumption assumption;

struct c_source {
    arena *memory;
    CXIndex index;
    CXTranslationUnit expanded; /* the preprocessed text */
    CXTranslationUnit written;  /* the file itself, which knows columns and headers; or NULL */
    const char *text;
    struct directives *directives; /* of the models that are switched on */
    /* The compiler and its flags: */
    bool is_gcc, has_unsigned_bit_fields, zeroes_variables, makes_integers_complex;
    complex_range complex_range;
    bool has_gnu_inline, imports;
    const char *tag;
    /* Filled as they are needed: */
    struct error_list *errors;
    shared_statics statics;
    LIST(assumption *) assumptions;
    struct place_map *places;
    bool uses_complex_helpers;
};

/* triage.c: whether libclang found an error within a declaration. */
bool source_has_error_in(c_source *source, CXCursor declaration);
/* triage.c: reports those in a function and in what it names, but for other functions' bodies.
 * Returns whether there are any. */
bool report_errors_of(ir_unit *unit, c_source *source, CXCursor definition);

/* places.c: where a location in `expanded` was written. */
ir_place source_place(c_source *source, CXSourceLocation location);
/* places.c: frees what source_place has learnt. */
void source_forget_places(c_source *source);

#endif
