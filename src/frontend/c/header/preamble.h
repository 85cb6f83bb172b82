/* The first part of NAME.weft.h: what must come before the launchers for their types to be known.
 * A type from one of the user's headers brings an #include; a type that the kernel file defines is
 * written out again. Each piece is added once, after the pieces that it needs. */
#ifndef WEFT_FRONTEND_C_HEADER_PREAMBLE_H
#define WEFT_FRONTEND_C_HEADER_PREAMBLE_H

#include "frontend/c/module/fortran.h"
#include "frontend/c/source.h"

/* In the text, this stands for the way from the file that holds it to the header's folder. */
#define WAY_TO_HEADER "\1"

typedef struct origin origin;
typedef struct provider provider;

typedef struct {
    arena *memory;
    CXTranslationUnit source;
    const char *folder; /* the header's, as a whole path */
    FILE *out;
    words own_macros; /* the first is own_source_macro */
    cursors pending;  /* records that are only pointed to so far */
    bool has_complex; /* the names of the complex types have been included */
    struct {
        const void *key;
        bool value;
    } *done; /* declarations and macros */
    struct {
        CXFile key;
        origin *value;
    } *origins;
    struct {
        const char *key;
        provider *value;
    } *providers;
} preamble;

/* ---- includes.c ---- */

void preamble_open(preamble *p, cursors top_level, cursors kernels);
void preamble_close(preamble *p);
/* Whether this is the first call for the cursor. */
bool preamble_visit(preamble *p, CXCursor cursor);
/* Adds the #include that brings a declaration. False if it has to be written out instead. */
bool include_declaration(preamble *p, CXCursor declaration);
/* The typedef of that name, or a null cursor. */
CXCursor find_typedef(preamble *p, const char *name);
/* Adds a definition, which may not be read twice, nor by the kernel file itself. */
void add_type(preamble *p, const char *text);

/* ---- declare.c ---- */

/* "const material *name", in the C that C++ reads too, with the type's pieces added. */
const char *declare(preamble *p, CXType type, const char *name);
/* The same for what a launcher takes for a kernel's parameter. */
const char *declare_parameter(preamble *p, CXType type, const char *name);
/* The type of the elements of an array or pointer parameter, or the type of any other. */
CXType parameter_element(CXType type);
/* Adds the definition of a typedef, record or enum. */
void define_type(preamble *p, CXCursor declaration);
void define_pending(preamble *p);

/* ---- layout.c ---- */

typedef struct {
    preamble *types;
    FILE *out;
    struct {
        const char *key;
        bool value;
    } *asserted;
} layout_writer;

/* Asserts the size and the offsets of a parameter's type, or of its elements. */
void assert_layout(layout_writer *writer, CXType type);
/* Writes all that a caller and a kernel must agree on about a type. */
void describe_layout(arena *memory, CXType type, FILE *out);

#endif
