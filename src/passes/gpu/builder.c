/* The writer of ir/writer.h, with what the passes for GPUs share of their frame. */
#include "passes/gpu/builder.h"

#include <string.h>

const ir_type *gpu_pointer(const gpu_builder *b, const ir_type *element, ir_space space)
{
    ir_type pointer = *ir_pointer_type(b->unit, element);
    if (setting(b->kernel, "has_spaces")) pointer.space = space;
    return arena_copy(b->unit->memory, &pointer, sizeof pointer);
}

const ir_type *gpu_record(ir_unit *unit, const char *name, const ir_field *fields)
{
    ir_type record = {.kind = TYPE_RECORD, .alignment = 1, .name = name, .is_external = true};
    for (; fields && fields->name; fields++) LIST_PUSH(unit->memory, record.fields, *fields);
    return arena_copy(unit->memory, &record, sizeof record);
}

ir_expr *gpu_reinterpret(const gpu_builder *b, const ir_type *type, ir_expr *value)
{
    ir_expr *expr = ir_new_expr(b->unit, EXPR_BUILTIN, type, value->place);
    expr->op = OP_BITS;
    LIST_PUSH(b->unit->memory, expr->arguments, value);
    return expr;
}

ir_expr *gpu_bits(const gpu_builder *b, ir_expr *value)
{
    if (value->type->kind == TYPE_FLOAT)
        value = gpu_reinterpret(b, ir_integer_type(value->type->bytes, false), value);
    return as(b, &ir_u64, value);
}

ir_var *gpu_make_local(ir_var *parameter)
{
    parameter->storage = VAR_LOCAL;
    parameter->extents.count = 0;
    parameter->reduction = REDUCE_NONE;
    parameter->identity = NULL;
    parameter->attributes = NULL;
    return parameter;
}

gpu_builder gpu_rewrite(ir_unit *unit, ir_kernel *kernel, ir_stmt *stmt, ir_stmt **old)
{
    const stmt_writer w = write_over(unit, stmt, old);
    return (gpu_builder){unit, kernel, w.block, (*old)->place};
}

ir_var *gpu_count(gpu_builder *b, const char *name, const ir_type *type, int64_t count,
                  int64_t unroll)
{
    ir_var *counter = let(b, name, ir_integer(b->unit, type, 0));
    ir_stmt *loop = put_new(b, STMT_LOOP, with(b, use(b, counter), OP_LESS, count));
    ir_set_integer(b->unit, &loop->attributes, "unroll", unroll);
    b->block = &loop->other;
    set(b, use(b, counter), with(b, use(b, counter), OP_ADD, 1));
    b->block = &loop->body;
    return counter;
}

/* ---- The frame ---- */

typedef struct {
    const char *name;
    ir_stmt *part;
    ir_var *var;
} search;

static bool is_published_as(const ir_var *var, const char *name)
{
    return ir_attribute_of(var->attributes, "frame") && strcmp(var->name, name) == 0;
}

static bool look_at(ir_stmt *stmt, void *context)
{
    search *s = context;
    if (ir_attribute_of(stmt->attributes, s->name)) s->part = stmt;
    if (stmt->var && is_published_as(stmt->var, s->name)) s->var = stmt->var;
    return !ir_attribute_of(stmt->attributes, "item");
}

static search look_for(const ir_kernel *kernel, const char *name)
{
    search s = {.name = name};
    FOR_EACH(parameter, kernel->function->parameters)
        if (is_published_as(*parameter, name)) s.var = *parameter;
    ir_walk_block(kernel->function->body, &(ir_visitor){look_at, NULL, &s});
    return s;
}

ir_stmt *gpu_part(const ir_kernel *kernel, const char *name)
{
    return look_for(kernel, name).part;
}

ir_var *gpu_find_var(const gpu_builder *b, const char *name)
{
    return look_for(b->kernel, name).var;
}

ir_var *gpu_publish(const gpu_builder *b, ir_var *var)
{
    ir_set_integer(b->unit, &var->attributes, "frame", 1);
    return var;
}

gpu_builder gpu_open_prologue(ir_unit *unit, ir_kernel *kernel, ir_stmt **tile)
{
    ir_block *body = &kernel->function->body;
    ir_block rest = take_block(body);
    while (*tile = pop_stmt(&rest), rest.first) ir_append(body, *tile);
    return (gpu_builder){.unit = unit, .kernel = kernel, .block = body};
}

ir_var *gpu_declare_state(const gpu_builder *b, const char *name, const ir_type *type)
{
    ir_var *own = declare(b, arena_format(b->unit->memory, "own_%s", name), type, NULL);
    return let(b, name, ir_address(b->unit, use(b, own)));
}

ir_expr *gpu_index_at(const gpu_builder *b, ir_expr *first, ir_expr *position)
{
    const ir_type *type = position->type;
    ir_expr *sum = apply(b, as(b, type, first), OP_ADD, position);
    return as(b, &ir_i64, as(b, ir_integer_type(type->bytes, true), sum));
}
