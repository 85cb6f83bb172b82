/* Declarations as the linker sees them. */
#ifndef WEFT_FRONTEND_C_LINKAGE_H
#define WEFT_FRONTEND_C_LINKAGE_H

#include "frontend/c/lower.h"

/* The linker's name for a function or a variable with linkage. */
const char *linker_name(arena *memory, CXCursor declaration);

/* Also by `threadprivate`. */
bool is_thread_local(const c_source *source, CXCursor declaration);

/* A symbol by which generated code can reach any variable with static storage. For a `static` one
 * that is an alias, which is noted in the source, for the driver to add to the file's own code. */
const char *symbol_of_variable(lowering *l, CXCursor declaration);

/* The variables of that name that a function declares as static, in order. */
cursors local_statics(arena *memory, CXCursor function, const char *name);

/* The definitions of functions that give the file's object a symbol for other files. */
cursors exported_functions(const c_source *source);

/* Whether it is the compiler's own, or declared by a header of ISO C, POSIX or OpenMP. */
bool is_standard_function(arena *memory, CXCursor function);

#endif
