/* Writing a thread's code, for the passes that lower a kernel to an entry. */
#ifndef WEFT_PASSES_GPU_BUILDER_H
#define WEFT_PASSES_GPU_BUILDER_H

#include "ir/writer.h"
#include "passes/gpu/queries.h"

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    ir_block *block; /* that statements are added to */
    ir_place place;  /* which they all get */
} gpu_builder;

/* ---- Expressions ---- */

static inline ir_expr *use(const gpu_builder *b, ir_var *var)
{
    return ir_use(b->unit, var);
}

static inline ir_expr *as(const gpu_builder *b, const ir_type *type, ir_expr *value)
{
    return ir_convert(b->unit, value, type);
}

static inline ir_expr *number(const gpu_builder *b, int64_t value)
{
    return ir_integer(b->unit, &ir_i32, value);
}

/* The second operand takes the type of the first. */
static inline ir_expr *apply(const gpu_builder *b, ir_expr *x, ir_op op, ir_expr *y)
{
    const bool changes_nothing = op == OP_MULTIPLY || op == OP_DIVIDE
                                     ? is_integer_constant(y, 1)
                                     : op == OP_ADD && is_integer_constant(y, 0);
    return changes_nothing ? x : ir_binary(b->unit, op, x, as(b, x->type, y));
}

static inline ir_expr *with(const gpu_builder *b, ir_expr *x, ir_op op, int64_t y)
{
    return apply(b, x, op, ir_integer(b->unit, x->type, y));
}

/* A pure function of the support code. */
static inline ir_expr *ask(const gpu_builder *b, const ir_type *result, const char *name,
                           ir_expr *const *arguments)
{
    return ir_external(b->unit, name, result, true, arguments);
}

static inline ir_expr *this_thread(const gpu_builder *b)
{
    return ask(b, &ir_u32, "weft_thread", IR_NONE);
}

static inline ir_expr *this_block(const gpu_builder *b, int dimension)
{
    return ask(b, &ir_u32, "weft_block", IR_LIST(number(b, dimension)));
}

/* The space counts only in a dialect that has them. */
const ir_type *gpu_pointer(const gpu_builder *b, const ir_type *element, ir_space space);
ir_expr *gpu_reinterpret(const gpu_builder *b, const ir_type *type, ir_expr *value);
/* Of any number, as a uint64. */
ir_expr *gpu_bits(const gpu_builder *b, ir_expr *value);

/* ---- Statements ---- */

static inline stmt_writer writer_of(const gpu_builder *b)
{
    return (stmt_writer){b->unit, b->block, b->place};
}

static inline ir_stmt *put(const gpu_builder *b, ir_stmt *stmt)
{
    return write_stmt(writer_of(b), stmt);
}

static inline ir_stmt *put_new(const gpu_builder *b, ir_stmt_kind kind, ir_expr *value)
{
    ir_stmt *stmt = put(b, ir_new_stmt(b->unit, kind, b->place));
    stmt->value = value;
    return stmt;
}

static inline gpu_builder within(const gpu_builder *b, ir_block *block)
{
    return (gpu_builder){b->unit, b->kernel, block, b->place};
}

static inline ir_var *declare(const gpu_builder *b, const char *name, const ir_type *type,
                              ir_expr *value)
{
    return put(b, ir_declare(b->unit, ir_new_var(b->unit, name, type, (ir_place){0}), value))->var;
}

static inline ir_var *let(const gpu_builder *b, const char *name, ir_expr *value)
{
    return declare(b, name, value->type, value);
}

static inline void set(const gpu_builder *b, ir_expr *target, ir_expr *value)
{
    write_set(writer_of(b), target, value);
}

/* A function of the support code that has effects. */
static inline void perform(const gpu_builder *b, const char *name, ir_expr *const *arguments)
{
    write_support(writer_of(b), name, arguments);
}

static inline void perform_into(const gpu_builder *b, ir_expr *target, const char *name,
                                ir_expr *const *arguments)
{
    put_new(b, STMT_CALL, ir_external(b->unit, name, target->type, false, arguments))->target =
        target;
}

/* Turns a parameter into a variable, which is yet to be declared. */
ir_var *gpu_make_local(ir_var *parameter);

/* Makes the statement an empty block, to be filled by the result. Returns what it was in `old`. */
gpu_builder gpu_rewrite(ir_unit *unit, ir_kernel *kernel, ir_stmt *stmt, ir_stmt **old);

/* Opens a loop that counts from 0, and moves the builder into it. The loop is unrolled so many
 * times: 0 for all. */
ir_var *gpu_count(gpu_builder *b, const char *name, const ir_type *type, int64_t count,
                  int64_t unroll);

/* ---- The frame that gpu.h draws ---- */

/* The block with the attribute `tile` or `item`. */
ir_stmt *gpu_part(const ir_kernel *kernel, const char *name);

/* Takes the tile off the end of the kernel's function, for the caller to put back after more of
 * what a thread does first. */
gpu_builder gpu_open_prologue(ir_unit *unit, ir_kernel *kernel, ir_stmt **tile);

/* Lets later passes find a variable or a parameter of the kernel's function by its name. */
ir_var *gpu_publish(const gpu_builder *b, ir_var *var);
ir_var *gpu_find_var(const gpu_builder *b, const char *name);

static inline ir_expr *published(const gpu_builder *b, const char *name)
{
    return use(b, gpu_find_var(b, name));
}

static inline ir_expr *of_launch(const gpu_builder *b, const char *name)
{
    return member_named(b->unit, published(b, "launch"), name);
}

/* Declares a variable, and returns a pointer to it, which is how it reaches other functions. */
ir_var *gpu_declare_state(const gpu_builder *b, const char *name, const ir_type *type);

/* The index that lies `position` items on from `first`, both as walk_tiles has them. */
ir_expr *gpu_index_at(const gpu_builder *b, ir_expr *first, ir_expr *position);

/* A record of the support code, with those of its fields that passes use; a NULL name ends them. */
const ir_type *gpu_record(ir_unit *unit, const char *name, const ir_field *fields);

#endif
