/* Deep copies of expressions, statements, functions and kernels. */
#include <stb_ds.h>

#include "ir/build.h"

typedef struct {
    ir_unit *unit;
    struct {
        const void *key;
        void *value;
    } *twins; /* variables, accumulators and functions that have been copied */
    struct {
        int key, value;
    } *labels;
    bool renames;    /* locals and labels get twins */
    bool copies_all; /* so do accumulators and functions */
} copier;

static ir_expr *copy_expr(copier *c, const ir_expr *expr);
static ir_block copy_block(copier *c, ir_block block);
static ir_function *copy_function(copier *c, const ir_function *function);
static ir_function *twin_function(copier *c, ir_function *function);

#define COPY_EXPRESSIONS(c, to, from)                                               \
    do {                                                                            \
        (to).count = (to).capacity = 0;                                             \
        FOR_EACH(item, from) LIST_PUSH((c)->unit->memory, to, copy_expr(c, *item)); \
    } while (0)

static ir_var *twin_var(copier *c, ir_var *var)
{
    if (!var || !c->renames || var->storage >= VAR_TABLE) return var;
    ir_var *twin = hmget(c->twins, (const void *)var);
    if (twin) return twin;
    twin = arena_copy(c->unit->memory, var, sizeof *var);
    twin->id = c->unit->var_count++;
    hmput(c->twins, (const void *)var, twin);
    twin->length = copy_expr(c, var->length);
    twin->identity = copy_expr(c, var->identity);
    COPY_EXPRESSIONS(c, twin->extents, var->extents);
    return twin;
}

static ir_accumulator *twin_accumulator(copier *c, ir_accumulator *accumulator)
{
    if (!accumulator || !c->copies_all) return accumulator;
    ir_accumulator *twin = hmget(c->twins, (const void *)accumulator);
    if (twin) return twin;
    twin = arena_copy(c->unit->memory, accumulator, sizeof *accumulator);
    twin->var = twin_var(c, accumulator->var);
    twin->combine = twin_function(c, accumulator->combine);
    hmput(c->twins, (const void *)accumulator, twin);
    return twin;
}

static ir_function *twin_function(copier *c, ir_function *function)
{
    if (!function || !c->copies_all || function->linkage == LINKAGE_EXTERNAL) return function;
    ir_function *twin = hmget(c->twins, (const void *)function);
    if (twin) return twin;
    twin = copy_function(c, function);
    hmput(c->twins, (const void *)function, twin);
    return twin;
}

static ir_expr *copy_expr(copier *c, const ir_expr *expr)
{
    if (!expr) return NULL;
    ir_expr *copy = arena_copy(c->unit->memory, expr, sizeof *expr);
    copy->a = copy_expr(c, expr->a);
    copy->b = copy_expr(c, expr->b);
    copy->c = copy_expr(c, expr->c);
    copy->stride = copy_expr(c, expr->stride);
    copy->extent = copy_expr(c, expr->extent);
    copy->var = twin_var(c, expr->var);
    copy->function = twin_function(c, expr->function);
    copy->accumulator = twin_accumulator(c, expr->accumulator);
    COPY_EXPRESSIONS(c, copy->arguments, expr->arguments);
    return copy;
}

static ir_stmt *copy_stmt(copier *c, const ir_stmt *stmt)
{
    ir_stmt *copy = arena_copy(c->unit->memory, stmt, sizeof *stmt);
    copy->next = NULL;
    copy->var = twin_var(c, stmt->var);
    copy->target = copy_expr(c, stmt->target);
    copy->value = copy_expr(c, stmt->value);
    COPY_EXPRESSIONS(c, copy->arguments, stmt->arguments);
    copy->body = copy_block(c, stmt->body);
    copy->other = copy_block(c, stmt->other);
    copy->accumulator = twin_accumulator(c, stmt->accumulator);
    copy->accumulators.count = copy->accumulators.capacity = 0;
    FOR_EACH(accumulator, stmt->accumulators)
        LIST_PUSH(c->unit->memory, copy->accumulators, twin_accumulator(c, *accumulator));
    if (c->renames && (stmt->kind == STMT_LABEL || stmt->kind == STMT_GOTO)) {
        if (hmgeti(c->labels, stmt->label) < 0)
            hmput(c->labels, stmt->label, c->unit->label_count++);
        copy->label = hmget(c->labels, stmt->label);
    }
    return copy;
}

static ir_block copy_block(copier *c, ir_block block)
{
    ir_block copies = {0};
    FOR_STATEMENTS(stmt, block) ir_append(&copies, copy_stmt(c, stmt));
    return copies;
}

static ir_function *copy_function(copier *c, const ir_function *function)
{
    ir_function *copy = arena_copy(c->unit->memory, function, sizeof *function);
    copy->id = c->unit->function_count++;
    copy->parameters.count = copy->parameters.capacity = 0;
    FOR_EACH(parameter, function->parameters)
        LIST_PUSH(c->unit->memory, copy->parameters, twin_var(c, *parameter));
    copy->body = copy_block(c, function->body);
    return copy;
}

static void finish(copier *c)
{
    hmfree(c->twins);
    hmfree(c->labels);
}

ir_expr *ir_copy_expr(ir_unit *unit, const ir_expr *expr)
{
    return copy_expr(&(copier){.unit = unit}, expr);
}

ir_stmt *ir_copy_stmt(ir_unit *unit, const ir_stmt *stmt)
{
    return copy_stmt(&(copier){.unit = unit}, stmt);
}

ir_block ir_copy_block(ir_unit *unit, ir_block block)
{
    return copy_block(&(copier){.unit = unit}, block);
}

ir_function *ir_copy_function(ir_unit *unit, const ir_function *function)
{
    copier c = {.unit = unit, .renames = true};
    ir_function *copy = copy_function(&c, function);
    finish(&c);
    return copy;
}

static ir_kernel *copy_kernel(copier *c, const ir_kernel *kernel)
{
    arena *memory = c->unit->memory;
    ir_kernel *copy = arena_copy(memory, kernel, sizeof *kernel);
    copy->function = copy_function(c, kernel->function);
    hmput(c->twins, (const void *)kernel->function, copy->function);
    COPY_EXPRESSIONS(c, copy->bounds, kernel->bounds);
    copy->arrays.count = copy->arrays.capacity = 0;
    FOR_EACH(array, kernel->arrays) {
        ir_array twin = *array;
        twin.parameter = twin_var(c, array->parameter);
        twin.accumulator = twin_accumulator(c, array->accumulator);
        LIST_PUSH(memory, copy->arrays, twin);
    }
    copy->accumulators.count = copy->accumulators.capacity = 0;
    FOR_EACH(accumulator, kernel->accumulators)
        LIST_PUSH(memory, copy->accumulators, twin_accumulator(c, *accumulator));
    return copy;
}

ir_unit *ir_copy_unit(const ir_unit *unit)
{
    ir_unit *copy = arena_copy(unit->memory, unit, sizeof *unit);
    copier c = {.unit = copy, .renames = true, .copies_all = true};
    copy->kernels.count = copy->kernels.capacity = 0;
    copy->host_loops.capacity = copy->host_loops.count; /* so that a push moves them */
    copy->entries.count = copy->entries.capacity = 0;
    copy->externals.count = copy->externals.capacity = 0;
    copy->external_values.count = copy->external_values.capacity = 0;
    FOR_EACH(kernel, unit->kernels)
        LIST_PUSH(copy->memory, copy->kernels, copy_kernel(&c, *kernel));
    FOR_EACH(entry, unit->entries)
        LIST_PUSH(copy->memory, copy->entries, twin_function(&c, *entry));
    finish(&c);
    return copy;
}
