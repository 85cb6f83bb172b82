/* The host's memory as the points-to analysis sees it before follow-pointers has run.
 *
 * Arrays and globals are then objects with offsets, as variables are. A load of a pointer from one
 * makes a further object, for all that the pointers at those offsets lead to. Such a pointer is
 * raw, as the host stored it, for as long as it lies in memory or is copied as part of a struct. */
#ifndef WEFT_ANALYSIS_HOST_OBJECTS_H
#define WEFT_ANALYSIS_HOST_OBJECTS_H

#include "analysis/points_to.h"

typedef enum {
    HOST_NULL, /* what a null pointer points to */
    HOST_ARRAY,
    HOST_GLOBAL,
    HOST_STORED,  /* behind pointers in another */
    HOST_IN_UNION /* behind a pointer in a union among the kernel's parameters */
} host_kind;

typedef struct host_object host_object;

typedef struct {
    host_object *holder;
    offsets at;
    const ir_type *pointee;
} host_source;

struct host_object {
    object object;
    int index; /* in the list of all, where a first holder comes earlier */
    host_kind kind;
    const ir_type *element;
    bool is_given_pointers;    /* the kernel stores some in it */
    const ir_array *array;     /* HOST_ARRAY */
    const ir_var *var;         /* HOST_GLOBAL and HOST_IN_UNION */
    LIST(host_source) sources; /* HOST_STORED; more than one if they lead in a circle */
};

struct host_objects {
    LIST(host_object *) all;
    bool has_casts; /* to types that hold pointers, so any memory may */
};

static inline bool is_null(const target *t)
{
    return t->object->host && t->object->host->kind == HOST_NULL;
}

/* The parameter or global that an object is, or is first reached from; NULL for HOST_NULL. */
const ir_var *host_origin(const host_object *host);

/* Each place of pointers within a value of some type. */
typedef struct {
    offsets at;
    const ir_type *pointee;
    bool in_union;
} pointer_leaf;

typedef LIST(pointer_leaf) pointer_leaves;

pointer_leaves pointer_leaves_of(arena *memory, const ir_type *type);

/* ---- For the analysis itself ---- */

void host_objects_begin(points *p);
object *host_array(points *p, const ir_array *array);
object *host_global(points *p, const ir_var *var);

/* What the host has put among some bytes, which are read as elements of a type. */
pointer_slots stored_pointers(points *p, pointer_slots places, const ir_type *element,
                              int64_t bytes);
/* The pointers in a constant, or with `fills` in any number of zero bytes. */
pointer_slots null_pointers(points *p, const ir_type *type, bool fills);
/* Whether a store to the host's memory can give a later load anything new. mark-arrays refuses a
 * pointer that is not raw. */
bool may_be_stored(const object *holder, const pointer_slot *stored);

#endif
