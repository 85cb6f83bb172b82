/* A kernel file as the front end reads it. Kernels are lowered from the text that the user's own
 * compiler preprocessed, so macros, conditions and _Pragma mean what they mean to that compiler.
 * Whatever libclang then works out from the text, such as a layout or a constant, is noted as an
 * assumption, which the same compiler is asked to assert. */
#ifndef WEFT_FRONTEND_C_SOURCE_H
#define WEFT_FRONTEND_C_SOURCE_H

#include "frontend/c/libclang.h"
#include "ir/ir.h"

typedef struct assumption assumption;

typedef struct {
    arena *memory;
    CXTranslationUnit expanded; /* the preprocessed text */
    CXTranslationUnit written;  /* the file itself, which knows columns and headers; or NULL */
    /* The compiler and its flags: */
    bool is_gcc, has_unsigned_bit_fields, zeroes_variables;
    /* Filled as they are needed: */
    LIST(assumption *) assumptions;
    struct place_map *places;
} c_source;

/* unit.c: fills unit->kernels. After a refusal it holds those that are whole enough for the passes,
 * which may refuse more. */
void lower_unit(ir_unit *unit, c_source *source);

/* places.c: where a location in `expanded` was written. */
ir_place source_place(c_source *source, CXSourceLocation location);
/* places.c: all of the preprocessed text. */
const char *source_text(const c_source *source);
/* places.c: frees what source_place has learnt. */
void source_forget_places(c_source *source);

/* assumptions.c: the preprocessed text, with an assertion for each assumption. */
const char *assumptions_as_assertions(const c_source *source);
/* assumptions.c: reports those that failed, given the compiler's messages about that text, in
 * English. False if the compiler did not get to its end. */
bool report_failed_assumptions(ir_unit *unit, c_source *source, const char *messages);

#endif
