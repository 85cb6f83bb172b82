/* Small conveniences over libclang. */
#ifndef WEFT_FRONTEND_C_LIBCLANG_H
#define WEFT_FRONTEND_C_LIBCLANG_H

#include <stdbool.h>
#include <stdio.h>

#include <clang-c/Index.h>

#include "support/arena.h"

typedef LIST(CXCursor) cursors;

/* A byte of a file; within a macro, where the macro was used. */
typedef struct {
    CXFile file;
    unsigned offset;
} spot;

spot spot_of(CXSourceLocation location);
/* The offsets of its first byte, and of the one after its last. */
unsigned cursor_start(CXCursor cursor);
unsigned cursor_end(CXCursor cursor);

/* Disposes of the string. */
const char *take_string(arena *memory, CXString string);
const char *cursor_name(arena *memory, CXCursor cursor);
cursors cursor_children(arena *memory, CXCursor parent);
/* With the unnamed fields that hold anonymous structs and unions. */
cursors record_fields(arena *memory, CXType record);
bool cursor_has_mark(CXCursor cursor, const char *mark);
/* A key for a declaration or a macro, however it was reached. */
const void *cursor_identity(CXCursor cursor);

#endif
