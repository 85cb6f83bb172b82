/* The memory that effects.c evaluates a kernel in. A set of places is written as the value of a
 * pointer to them, and a negative count of bytes reaches an object's end. */
#ifndef WEFT_ANALYSIS_OBJECTS_H
#define WEFT_ANALYSIS_OBJECTS_H

#include "analysis/points_to.h"

/* The size of an array whose length is not known. */
#define UNBOUNDED (INT64_C(1) << 56)

/* Calls with the same signature, the sum of their arguments', share a frame. Sharing is always
 * safe, so a hash will do. */
size_t signature_of(int position, pointer_slots argument);
frame *frame_with(points *p, ir_function *function, size_t signature);
void bind_call(frame *caller, const ir_expr *call, frame *callee);

/* Returns whether it is new. */
bool add_slot(points *p, pointer_slots *slots, pointer_slot slot);
void add_slots(points *p, pointer_slots *slots, pointer_slots more);

/* These two add to the open question. So do loads and stores. */
void add_region(points *p, region r);
void use_places(points *p, pointer_slots places, int64_t bytes, unsigned uses);

/* The pointers among the bytes at some places, or in a value of some type there. */
pointer_slots load_elements(points *p, pointer_slots places, const ir_type *element, int64_t bytes);
pointer_slots load_typed(points *p, pointer_slots places, const ir_type *type);
void store_slots(points *p, pointer_slots places, int64_t bytes, pointer_slots value, ir_place at);

#endif
