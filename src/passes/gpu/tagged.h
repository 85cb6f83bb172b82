/* Pointers as 64-bit integers that say which address space they point into.
 *
 * OpenCL C 1.2 has no generic pointer, and its pointers may be narrower than the host's. So a
 * pointer that is kept in memory, or whose space is known only at run time, is its address plus its
 * space's tag. Global memory's tag is zero: a null pointer is zero bytes, and a device's compiler
 * sees through the round trip. Adding, unlike masking, cancels for the other spaces too. */
#ifndef WEFT_PASSES_GPU_TAGGED_H
#define WEFT_PASSES_GPU_TAGGED_H

#include "passes/gpu/flow.h"

/* Stands for "tagged" where a pointer's space is asked for. */
#define SPACE_TAGGED SPACE_GENERIC

/* The records and helpers made so far, so that each exists once. All zeros but `unit` to start. */
typedef struct {
    ir_unit *unit;
    LIST(struct twin_record) records;
    LIST(struct tagged_loader) loaders;
} tagger;

/* The space that a pointer's type can state, or SPACE_TAGGED. Only a global pointer may be null,
 * since a device may put a local variable at address zero. */
ir_space space_for(space_set spaces);

/* The type with the same layout in which every pointer is a tagged one. */
const ir_type *stored_type(tagger *t, const ir_type *type);
/* A pointer to the stored form of `element`; uint64 for SPACE_TAGGED. */
const ir_type *pointer_into(tagger *t, const ir_type *element, ir_space space);

/* Converts between pointers of any spaces and tagged ones. */
ir_expr *respace(tagger *t, ir_expr *pointer, const ir_type *element, ir_space space);

/* The value of that type which a tagged pointer points at. */
ir_expr *tagged_load(tagger *t, ir_expr *pointer, const ir_type *type, space_set spaces);

/* Turns `stmt` into a choice between copies of itself, one for each space of a tagged pointer.
 * `finish` gets each copy with the pointer as it is in that space. */
typedef struct {
    ir_expr *pointer;
    const ir_type *element;
    space_set spaces;
    void (*finish)(ir_stmt *copy, ir_expr *pointer, void *context);
    void *context;
} tagged_use;

void tagged_choose(tagger *t, ir_stmt *stmt, const tagged_use *use);

#endif
