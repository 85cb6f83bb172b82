/* Memory behind a pointer that differs between threads, such as a thread's own malloc, or its slice
 * of an array, at work + omp_get_thread_num() * n. */
#ifndef WEFT_PASSES_LOOPS_OWN_POINTERS_H
#define WEFT_PASSES_LOOPS_OWN_POINTERS_H

#include "passes/loops/uses.h"

typedef struct {
    ir_expr *node; /* a pointer */
    ir_expr *term; /* in that OFFSET's subscript, the part that picks the slice; or NULL */
} own_pointer_use;

typedef struct {
    const object *object;
    ir_expr *start;  /* in the prologue's terms, as is the next */
    ir_expr *length; /* of a slice, in elements, as int64; otherwise NULL */
    LIST(own_pointer_use) uses;
} own_pointer;
typedef LIST(own_pointer) own_pointers;

/* Those through which the items write and read the same places as each other. */
own_pointers find_reused_pointers(launch_uses *uses);

/* The items now find its memory at `start`. */
void move_own_pointer(ir_unit *unit, const own_pointer *pointer, const ir_expr *start);

#endif
