/* Makes a complex sum two real ones, which every target has. The parameter then points to the real
 * part, and a new one, which `follows` it, to the imaginary part. A helper that is given the
 * pointer is cloned, and takes both. */
#include "passes/passes.h"

typedef struct {
    const ir_function *helper;
    int position;
    ir_function *clone;
} known_clone;

typedef LIST(known_clone) known_clones;

typedef struct {
    ir_unit *unit;
    const char *name; /* the kernel's parameter's */
    known_clones *clones;
    ir_var *whole, *parts[2];
} splitter;

static void split_parameter(splitter *s, ir_function *function, int position);

static bool is_pointer(const splitter *s, const ir_expr *expr)
{
    return expr->kind == EXPR_VAR && expr->var == s->whole;
}

static bool is_sum(const splitter *s, const ir_expr *expr)
{
    if (expr->kind != EXPR_DEREF) return false;
    const ir_expr *a = expr->a;
    return is_pointer(s, a->kind == EXPR_OFFSET && is_integer_constant(a->b, 0) ? a->a : a);
}

static ir_expr *use_of_part(const splitter *s, int part, ir_place place)
{
    ir_expr *use = ir_use(s->unit, s->parts[part]);
    use->place = place;
    return use;
}

static ir_function *clone_of(const splitter *s, const ir_function *helper, int position)
{
    FOR_EACH(known, *s->clones)
        if (known->helper == helper && known->position == position) return known->clone;
    ir_function *clone = ir_copy_function(s->unit, helper);
    split_parameter(&(splitter){s->unit, s->name, s->clones, NULL, {NULL}}, clone, position);
    LIST_PUSH(s->unit->memory, *s->clones, (known_clone){helper, position, clone});
    return clone;
}

static bool split_expr(ir_expr *expr, void *context)
{
    const splitter *s = context;
    if (expr->kind == EXPR_MEMBER && is_sum(s, expr->a))
        *expr = *ir_deref(s->unit, use_of_part(s, expr->field->offset != 0, expr->place));
    for (int k = 0; expr->kind == EXPR_CALL && k < expr->arguments.count; k++) {
        if (!is_pointer(s, expr->arguments.items[k])) continue;
        expr->function = clone_of(s, expr->function, k);
        expr->arguments.items[k] = use_of_part(s, 0, expr->place);
        LIST_PUSH(s->unit->memory, expr->arguments, use_of_part(s, 1, expr->place));
    }
    if (is_pointer(s, expr))
        ir_error(s->unit, expr->place,
                 "'%s' is a complex WEFT_SUM, which can only be added to or passed to a helper; "
                 "write '*%s += z'",
                 s->name, s->whole->name);
    return true;
}

static bool split_assignment(ir_stmt *stmt, void *context)
{
    const splitter *s = context;
    if (stmt->kind != STMT_ASSIGN || !is_sum(s, stmt->target) || stmt->value->kind != EXPR_CALL ||
        !ir_attribute_of(stmt->value->function->attributes, "makes_record"))
        return true;
    for (int part = 0; part < 2; part++) {
        ir_append(&stmt->body,
                  ir_assign(s->unit, ir_deref(s->unit, use_of_part(s, part, stmt->place)),
                            stmt->value->arguments.items[part]));
        stmt->body.last->place = stmt->place;
    }
    stmt->kind = STMT_BLOCK;
    stmt->target = stmt->value = NULL;
    return true;
}

static void split_parameter(splitter *s, ir_function *function, int position)
{
    ir_unit *unit = s->unit;
    ir_var *whole = s->whole = function->parameters.items[position];
    const ir_type *type = ir_pointer_type(unit, whole->type->element->fields.items[0].type);
    for (int part = 0; part < 2; part++) {
        const char *name = arena_format(unit->memory, part ? "weft_imag_%s" : "%s", whole->name);
        s->parts[part] = ir_new_var(unit, name, type, whole->place);
        s->parts[part]->storage = VAR_PARAMETER;
        s->parts[part]->reduction = whole->reduction;
        s->parts[part]->offset = whole->offset;
    }
    function->parameters.items[position] = s->parts[0];
    LIST_PUSH(unit->memory, function->parameters, s->parts[1]);
    ir_walk_block(function->body, &(ir_visitor){split_assignment, split_expr, s});
}

void split_complex_sums(ir_unit *unit, ir_kernel *kernel)
{
    known_clones clones = {0};
    for (int k = kernel->dimensions; k < kernel->function->parameters.count; k++) {
        const ir_var *sum = kernel->function->parameters.items[k];
        if (sum->reduction != REDUCE_SUM || sum->type->element->kind != TYPE_RECORD) continue;
        splitter s = {.unit = unit, .name = sum->name, .clones = &clones};
        split_parameter(&s, kernel->function, k);
        ir_set_integer(unit, &s.parts[1]->attributes, "follows", sum->offset);
        place_last_parameter(unit, kernel);
    }
}
