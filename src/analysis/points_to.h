/* Where a kernel's pointers can point, and so what memory each piece of it may read and write.
 *
 * The answer holds at every point of the kernel at once. It tells struct members apart, and the
 * calls of a helper too: calls that pass different pointers have different frames, each with its
 * own copy of the helper's variables. Once a helper has many frames, its further calls share one,
 * which keeps the work linear. */
#ifndef WEFT_ANALYSIS_POINTS_TO_H
#define WEFT_ANALYSIS_POINTS_TO_H

#include "ir/ir.h"

typedef struct points points;
typedef struct frame frame;
typedef struct object object;

/* The byte offsets first, first + step, ..., last. The step is 0 if there is only one. */
typedef struct {
    int64_t first, last, step;
} offsets;

typedef struct {
    object *object;
    offsets at;
    bool in_array; /* it was reached by subscripting an array */
    bool is_raw;   /* it is still as the host stored it; see host_objects.h */
} target;

/* A pointer that lies at some offsets of an object, or of a value. */
typedef struct {
    offsets at;
    target to;
} pointer_slot;

typedef LIST(pointer_slot) pointer_slots;

/* A kernel's array, a variable in one frame, or some of the host's memory. */
struct object {
    int id;
    ir_array *array;
    ir_var *var;
    frame *frame;
    struct host_object *host;
    int64_t bytes;
    pointer_slots contents;
    int seen_by, newest; /* its latest region, and the serial of the effects that hold it */
};

enum {
    USE_READ = 1,
    USE_WRITE = 2,
    USE_ATOMIC = 4,  /* comes with both of the above */
    USE_REPLACE = 8, /* a plain write to something that is not an element of an array */
    USE_REDUCE = 16  /* of a group's accumulator; comes alone */
};

/* The bytes [low, high) of a variable, or anywhere in an array. */
typedef struct {
    object *object;
    int64_t low, high;
    unsigned uses;
    int previous; /* another region of the same object, or -1 */
} region;

typedef struct {
    LIST(region) regions;
    bool prints, asserts;
    bool reduces; /* into one of the kernel's reductions */
    int serial;
} effects;

struct frame {
    points *points;
    ir_function *function;
    pointer_slots result;
    int round;        /* in which it was last visited */
    effects *summary; /* of a call, without the frame's own variables; NULL until asked for */
};

struct points {
    arena *memory; /* for everything here, and for the answers below */
    ir_kernel *kernel;
    frame *root;
    struct host_objects *host; /* only from points_solve_host */
    pointer_slots leaked; /* pointers that were read as numbers, which any pointer load may give */
    ir_place exported;    /* where a pointer is stored in a kernel's array, if anywhere */
    int object_count, frame_count, round, serial;
    bool changed;
    effects *sink; /* collects while a question is answered; NULL while solving */
    struct points_entry {
        struct {
            const void *owner, *name;
        } key;
        void *value;
    } *table; /* objects by frame and variable, frames by call, and by signature */
};

/* Answers stay right when statements are moved, but not when pointers gain new ways to flow. */
points *points_solve(ir_kernel *kernel);
/* For a kernel that may still have globals, and pointers in its arrays: see host_objects.h. */
points *points_solve_host(ir_kernel *kernel);
void points_destroy(points *p);

object *object_of(frame *f, ir_var *var);
object *object_of_array(points *p, ir_array *array);
frame *frame_of_call(frame *caller, const ir_expr *call);

effects effects_of_block(frame *f, ir_block block);
effects effects_of_stmt(frame *f, ir_stmt *stmt);
effects effects_of_expr(frame *f, ir_expr *expr);
/* Of a call, apart from its arguments. */
const effects *effects_of_frame(frame *f);
/* Of using the bytes at a pointer, or those of an lvalue, apart from finding them. A count of bytes
 * that is not known is -1. */
effects effects_through(frame *f, ir_expr *pointer, int64_t bytes, unsigned uses);
effects effects_on(frame *f, ir_expr *lvalue, unsigned uses);

/* Where a pointer may point, where an lvalue may be, and the pointers that lie there. */
pointer_slots targets_of(frame *f, ir_expr *pointer);
pointer_slots places_of(frame *f, ir_expr *lvalue);
pointer_slots pointers_in(frame *f, ir_expr *lvalue);

/* Every way in which some effects use an object. */
unsigned uses_of(const effects *e, const object *o);
/* Whether it is a parameter of a kernel with groups, or one of its group's variables. */
bool belongs_to_group(const object *o);

/* The bytes that a STMT_COPY or STMT_FILL covers, or -1. */
int64_t bytes_moved(const ir_stmt *stmt);

#endif
