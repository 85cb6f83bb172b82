/* The types of kernels' parameters, as Fortran declares them. They come from libclang's tree, since
 * the IR has forgotten enums and the dimensions of arrays. */
#ifndef WEFT_FRONTEND_C_MODULE_TYPES_H
#define WEFT_FRONTEND_C_MODULE_TYPES_H

#include "frontend/c/libclang.h"
#include "frontend/c/module/names.h"

typedef struct {
    CXType type; /* a struct or an enum */
    fortran_name *name;
    LIST(fortran_name *) constants;
} fortran_type;

typedef struct {
    arena *memory;
    fortran_scope scope;      /* the module's */
    LIST(fortran_type) types; /* each after those that it holds */
} fortran_types;

/* What in a value or array element Fortran cannot express, as "`m.bits` is a bit-field"; or NULL.
 */
const char *fortran_obstacle(arena *memory, CXType type, const char *path);

/* Adds the structs and enums that the type needs. One without a name is called `otherwise`. */
void gather_fortran_types(fortran_types *known, CXType type, const char *otherwise);

/* These two follow scope_spell. "real(c_double)", "type(mesh)": */
const char *fortran_type_name(const fortran_types *known, CXType type);
void define_fortran_types(const fortran_types *known, FILE *out);

/* Writes "type :: name", on two lines if need be. */
void declare_in_fortran(int indent, const char *type, const char *name, FILE *out);

#endif
