/* A kernel file's face to Fortran: NAME.weft.f90, a module of types and interfaces, and the entry
 * in the file's object that each interface binds to.
 *
 * The module holds no code. Arrays reach an entry as C descriptors, straight from the caller, so
 * the Fortran compiler has no reason to copy a section, and libweft_fortran sees its strides. */
#ifndef WEFT_FRONTEND_C_MODULE_FORTRAN_H
#define WEFT_FRONTEND_C_MODULE_FORTRAN_H

#include "frontend/c/source.h"

typedef struct {
    const ir_kernel *kernel; /* as declared */
    CXCursor cursor;
    const char *symbol;        /* from fortran_symbol; it ends in the hash of its signature */
    const ir_kernel *compiled; /* with the parameters that passes have added */
} fortran_kernel;

struct fortran_kernels {
    LIST(fortran_kernel) list;
};

/* entry.c: the symbol of a kernel's entry, given the hash of its signature. */
const char *fortran_symbol(arena *memory, const char *kernel, const char *hash);
/* entry.c: defines the entry in C, after its kernel's descriptor has been declared. */
void define_fortran_entry(const ir_unit *unit, const fortran_kernel *kernel, const char *visibility,
                          FILE *out);
/* entry.c: whether Fortran passes a descriptor for the parameter, rather than an address. */
bool has_fortran_descriptor(const ir_var *parameter);
/* entry.c: whether it takes a logical of any kind, which libweft_fortran converts. */
bool takes_any_logical(const ir_var *parameter);

#endif
