/* Loads, stores, addresses and divisions, with their checks.
 *
 * An lvalue is a path of members and subscripts from a root, which is a variable or a pointer. Its
 * subscripts are checked only where it is accessed, so &a[n] is free to form. The device gets the
 * root as well as the address, and so knows which array an address that has strayed was meant for.
 */
#include <stb_ds.h>

#include "passes/check/state.h"

typedef struct {
    ir_var *var;      /* the root is this, */
    ir_expr *pointer; /* or else this */
    bool may_stray;   /* checking its subscripts does not keep it within the root */

    ir_expr *loaded; /* what `pointer` was, if it has given way to weft_base */
    int array;       /* which of the kernel's arrays `pointer` is written as, or -1 */
    int site;        /* -1 to leave the subscripts unchecked */
    int subscripts;
} path;

static const ir_type *any_pointer(checker *c)
{
    return ir_pointer_type(c->unit, &ir_void);
}

ir_expr *ask_device(checker *c, const char *name, const ir_type *result, int site,
                    ir_expr *const *rest)
{
    ir_unit *unit = c->unit;
    ir_expr *arguments[8] = {ir_use(unit, c->check), ir_integer(unit, &ir_i32, site)};
    for (int k = 0; rest[k]; k++) arguments[2 + k] = rest[k];
    return ir_external(unit, arena_format(unit->memory, "weft_check_%s", name), result,
                       result != &ir_void, arguments);
}

/* ---- Paths ---- */

/* The step before this one, or NULL at a root. A pointer that is loaded is a root. */
static ir_expr *step_before(const ir_expr *step, bool *is_pointer)
{
    if (!*is_pointer) {
        *is_pointer = step->kind == EXPR_DEREF;
        return step->a;
    }
    if (step->kind == EXPR_ADDRESS) *is_pointer = false;
    const bool is_cast = step->kind == EXPR_CONVERT && step->a->type->kind == TYPE_POINTER;
    return step->kind == EXPR_ADDRESS || step->kind == EXPR_OFFSET || is_cast ? step->a : NULL;
}

static path find_root(ir_expr *step, bool is_pointer)
{
    path found = {.array = -1, .site = -1};
    for (ir_expr *before; (before = step_before(step, &is_pointer)); step = before)
        found.may_stray |=
            step->kind == EXPR_CONVERT || (step->kind == EXPR_OFFSET && !step->extent);
    if (is_pointer)
        found.pointer = step;
    else
        found.var = step->var;
    return found;
}

const ir_var *variable_holding(ir_expr *lvalue)
{
    return find_root(lvalue, false).var;
}

bool is_tracked(checker *c, const ir_var *var)
{
    return var && var->is_group && hmgeti(c->tracked, var) >= 0;
}

bool is_watched(checker *c, ir_expr *lvalue)
{
    const path root = find_root(lvalue, false);
    return root.pointer || root.may_stray || is_tracked(c, root.var);
}

ir_expr *checked_subscript(checker *c, int site, int position, ir_expr *base, ir_expr *at,
                           ir_expr *extent)
{
    return ask_device(c, "subscript", &ir_i64, site,
                      IR_LIST(ir_integer(c->unit, &ir_i32, position),
                              base ? base : ir_integer(c->unit, &ir_i32, 0), at, extent));
}

/* Checks what a path's subscripts read, and the subscripts themselves if it has a site. */
static void check_steps(checker *c, path *from, ir_expr *step)
{
    if (step == from->pointer || step->kind == EXPR_VAR) return;
    check_steps(c, from, step->a);
    if (step->kind != EXPR_OFFSET) return;
    const ir_expr *at = step->b, *extent = step->extent;
    const bool is_within = extent && at->kind == EXPR_CONSTANT && extent->kind == EXPR_CONSTANT &&
                           at->integer >= 0 && at->integer < extent->integer;
    from->subscripts++;
    step->b = checked_value(c, step->b);
    step->stride = checked_value(c, step->stride);
    /* The device needs no base where the site already says what the root is. */
    if (extent && !is_within && from->site >= 0)
        step->b = checked_subscript(c, from->site, from->subscripts,
                                    from->array < 0 ? ir_copy_expr(c->unit, from->pointer) : NULL,
                                    step->b, checked_value(c, step->extent));
    step->extent = NULL;
}

/* The variable's address, once the device knows of it. */
static ir_expr *exposed_variable(checker *c, ir_var *var)
{
    ir_expr *address = ir_address(c->unit, ir_use(c->unit, var));
    if (is_tracked(c, var)) return address;
    return ask_device(c, "expose", any_pointer(c), variable_site(c, var),
                      IR_LIST(address, variable_bytes(c, var)));
}

/* An EXPR_ADDRESS that is not, as yet, accessed. */
static ir_expr *exposed_address(checker *c, ir_expr *address)
{
    path root = find_root(address, true);
    check_steps(c, &root, address);
    if (root.pointer)
        *root.pointer =
            *checked_value(c, arena_copy(c->unit->memory, root.pointer, sizeof(ir_expr)));
    if (root.pointer || is_tracked(c, root.var)) return address;
    return ir_external(c->unit, "weft_check_after", address->type, true,
                       IR_LIST(exposed_variable(c, root.var), address));
}

/* ---- Accesses ---- */

static int array_named(const checker *c, const ir_expr *pointer)
{
    int64_t offset = 0;
    for (; pointer->kind == EXPR_MEMBER; pointer = pointer->a) offset += pointer->field->offset;
    if (c->kernel)
        FOR_EACH(array, c->kernel->arrays)
            if (array->parameter == pointer->var && array->offset == pointer->var->offset + offset)
                return (int)(array - c->kernel->arrays.items);
    return -1;
}

/* A root that is more than a variable is evaluated once, as weft_base. */
static path begin_access(checker *c, ir_expr *step, bool is_pointer, int flags)
{
    path root = find_root(step, is_pointer);
    const ir_type *type = is_pointer ? step->type->element : step->type;
    if (root.pointer) root.array = array_named(c, root.pointer);
    const weft_check_site details = {.reals = flags & WEFT_CHECK_WRITES ? add_reals(c, type) : 0,
                                     .bytes = type->bytes,
                                     .array = (int16_t)root.array,
                                     .flags = flags | (root.var ? WEFT_CHECK_DIRECT : 0)};
    root.site = add_site(c, step->place, root.var ? variable_title(c, root.var) : NULL, details);
    if (root.var || (root_var(root.pointer) && !is_tracked(c, root_var(root.pointer)))) return root;
    root.loaded = checked_value(c, arena_copy(c->unit->memory, root.pointer, sizeof(ir_expr)));
    *root.pointer = *ir_convert(c->unit, ir_external_value(c->unit, "weft_base", any_pointer(c)),
                                root.pointer->type);
    return root;
}

static ir_expr *base_of(checker *c, const path *root)
{
    return root->var ? exposed_variable(c, root->var) : ir_copy_expr(c->unit, root->pointer);
}

static ir_expr *end_access(checker *c, const path *root, ir_expr *address, const ir_type *type)
{
    if (root->loaded)
        address = ir_external(c->unit, "weft_check_from", address->type, true,
                              IR_LIST(root->loaded, address));
    return ir_convert(c->unit, address, type);
}

/* The weft_check_settled that a read from this root is likely to lie in, or NULL. */
static ir_expr *settled_memory(checker *c, const path *root)
{
    ir_unit *unit = c->unit;
    if (root->var) {
        ir_var *settled = is_tracked(c, root->var) ? hmget(c->tracked, root->var) : NULL;
        return settled ? ir_use(unit, settled) : NULL;
    }
    if (root->loaded || root->array < 0 || c->kernel->arrays.items[root->array].is_written)
        return NULL;
    return element_number(unit, member_named(unit, ir_use(unit, c->check), "settled"), root->array);
}

ir_expr *checked_lvalue(checker *c, ir_expr *lvalue, int flags)
{
    ir_unit *unit = c->unit;
    const bool watched = is_watched(c, lvalue);
    if (!watched && root_var(lvalue)) return lvalue;
    path root = begin_access(c, lvalue, false, flags);
    check_steps(c, &root, lvalue);
    if (!watched) return lvalue;

    const int64_t bytes = lvalue->type->bytes;
    const bool writes = flags & WEFT_CHECK_WRITES;
    const bool is_word = bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
    ir_expr *settled = !writes && bytes <= 8 ? settled_memory(c, &root) : NULL;
    ir_expr *address = ir_address(unit, lvalue);
    ir_expr *call = ask_device(
        c, arena_format(unit->memory, "%s%s", writes ? "write" : "read", is_word ? "_word" : ""),
        any_pointer(c), root.site,
        IR_LIST(base_of(c, &root),
                settled ? ir_external_value(unit, "weft_address", any_pointer(c)) : address,
                is_word ? ir_integer(unit, &ir_i32, __builtin_ctzl(bytes)) : NULL));
    if (settled)
        call = ir_external(unit, "weft_check_unless", call->type, true,
                           IR_LIST(settled, address, call));
    return ir_deref(unit, end_access(c, &root, call, ir_pointer_type(unit, lvalue->type)));
}

ir_expr *checked_pointer(checker *c, ir_expr *pointer, int flags, ir_expr *bytes)
{
    const path root = begin_access(c, pointer, true, flags);
    path steps = root;
    /* memcpy and memset may move no bytes, and then any pointer will do. */
    if (!(flags & WEFT_CHECK_ATOMIC)) steps.site = -1;
    check_steps(c, &steps, pointer);
    ir_expr *call = ask_device(c, "touch", any_pointer(c), root.site,
                               IR_LIST(base_of(c, &root), pointer, bytes));
    return end_access(c, &root, call, pointer->type);
}

/* ---- Values ---- */

/* A store to a bit-field keeps the rest of its byte: byte = bits | (byte & mask). */
static bool keeps_other_bits(const ir_stmt *stmt, const ir_expr *lvalue)
{
    if (!stmt || stmt->kind != STMT_ASSIGN || lvalue->type != &ir_u8) return false;
    const ir_expr *value = stmt->value->kind == EXPR_CONVERT ? stmt->value->a : stmt->value;
    return value->kind == EXPR_BINARY && value->op == OP_BIT_OR &&
           value->b->kind != EXPR_CONSTANT && value->b->a != lvalue && value->a->a != lvalue &&
           ir_expr_equal(stmt->target, lvalue);
}

static ir_expr *checked_load(checker *c, ir_expr *lvalue)
{
    const bool is_record = lvalue->type->kind == TYPE_RECORD;
    const bool is_blind =
        (is_record && lvalue->kind == EXPR_VAR) || keeps_other_bits(c->stmt, lvalue);
    return checked_lvalue(c, lvalue,
                          WEFT_CHECK_READS | (is_record ? WEFT_CHECK_AGGREGATE : 0) |
                              (is_blind ? WEFT_CHECK_BLIND : 0));
}

static ir_expr *checked_division(checker *c, ir_expr *expr)
{
    const ir_type *type = expr->type;
    if ((expr->op != OP_DIVIDE && expr->op != OP_REMAINDER) || type->kind != TYPE_INT) return expr;
    if (expr->b->kind == EXPR_CONSTANT && expr->b->integer != 0 && expr->b->integer != -1)
        return expr;
    const int64_t least = !type->is_signed ? 0 : type->bytes == 4 ? INT32_MIN : INT64_MIN;
    return ask_device(c, expr->op == OP_DIVIDE ? "quotient" : "remainder", type,
                      add_site(c, expr->place, NULL, (weft_check_site){.array = -1}),
                      IR_LIST(ir_integer(c->unit, type, least), expr->a, expr->b));
}

ir_expr *checked_value(checker *c, ir_expr *expr)
{
    if (!expr) return NULL;
    if (expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF || expr->kind == EXPR_MEMBER)
        return checked_load(c, expr);
    if (expr->kind == EXPR_ADDRESS) return exposed_address(c, expr);
    expr->a = checked_value(c, expr->a);
    expr->b = checked_value(c, expr->b);
    expr->c = checked_value(c, expr->c);
    expr->stride = checked_value(c, expr->stride);
    expr->extent = NULL;
    FOR_EACH(argument, expr->arguments) *argument = checked_value(c, *argument);
    return expr->kind == EXPR_BINARY ? checked_division(c, expr) : expr;
}
