/* Loads, stores and addresses, with their checks.
 *
 * An lvalue is a path of members and subscripts from a root, which is a variable or a pointer. Its
 * subscripts are checked only where it is accessed, so &a[n] is free to form. The device gets the
 * root as well as the address, and so knows which array an address that has strayed was meant for.
 */
#include <inttypes.h>

#include "codegen/check/check.h"
#include "ir/tree.h"

typedef struct {
    const ir_var *var;      /* the root is this, */
    const ir_expr *pointer; /* or else this */
    bool may_stray;         /* checking its subscripts does not keep it within the root */

    const char *base; /* the root's address */
    const char *hint; /* the same, or null if the site already says what the root is */
    int site;         /* -1 to leave the subscripts unchecked */
    int subscripts;
} path;

/* The step before this one, or NULL at a root. A pointer that is loaded is a root. */
static const ir_expr *step_before(const ir_expr *step, bool *is_pointer)
{
    if (!*is_pointer) {
        *is_pointer = step->kind == EXPR_DEREF;
        return step->a;
    }
    if (step->kind == EXPR_ADDRESS) *is_pointer = false;
    return step->kind == EXPR_ADDRESS || step->kind == EXPR_OFFSET || step->kind == EXPR_CONVERT
               ? step->a
               : NULL;
}

static path find_root(const ir_expr *step, bool is_pointer)
{
    path found = {.site = -1};
    for (const ir_expr *before; (before = step_before(step, &is_pointer)); step = before)
        found.may_stray |=
            step->kind == EXPR_CONVERT || (step->kind == EXPR_OFFSET && !step->extent);
    if (is_pointer)
        found.pointer = step;
    else
        found.var = step->var;
    return found;
}

const ir_var *variable_holding(const ir_expr *lvalue)
{
    return find_root(lvalue, false).var;
}

static bool is_tracked(const printer *p, const ir_var *var)
{
    return var && ((const check_emitter *)p->context)->is_tracked[var->id];
}

bool is_watched(const printer *p, const ir_expr *lvalue)
{
    const path root = find_root(lvalue, false);
    return root.pointer || root.may_stray || is_tracked(p, root.var);
}

static const char *lvalue_text(printer *p, path *from, const ir_expr *lvalue);

static const char *subscript_text(printer *p, path *from, const ir_expr *offset)
{
    const ir_expr *at = offset->b, *extent = offset->extent;
    const char *text = print_operand(p, at);
    from->subscripts++;
    const bool is_within = extent && at->kind == EXPR_CONSTANT && extent->kind == EXPR_CONSTANT &&
                           at->integer >= 0 && at->integer < extent->integer;
    if (extent && !is_within && from->site >= 0)
        text = print_format(p, "weft_check_subscript(%d, %d, %s, %s, %s)", from->site,
                            from->subscripts, from->hint, text, print_expr(p, extent));
    return offset->stride ? print_format(p, "%s * %s", text, print_operand(p, offset->stride))
                          : text;
}

static const char *pointer_text(printer *p, path *from, const ir_expr *pointer)
{
    if (pointer == from->pointer) return from->base;
    const ir_expr *a = pointer->a;
    const char *inner =
        pointer->kind == EXPR_ADDRESS ? lvalue_text(p, from, a) : pointer_text(p, from, a);
    if (pointer->kind == EXPR_OFFSET)
        return print_format(p, "(%s + %s)", inner, subscript_text(p, from, pointer));
    const bool needs_address = pointer->kind == EXPR_ADDRESS && a->type->kind != TYPE_ARRAY;
    return print_format(p, "((%s)%s%s)", print_type(p, pointer->type), needs_address ? "&" : "",
                        inner);
}

static const char *lvalue_text(printer *p, path *from, const ir_expr *lvalue)
{
    if (lvalue->kind == EXPR_VAR) return print_var(p, lvalue->var);
    if (lvalue->kind == EXPR_DEREF)
        return print_format(p, "(*%s)", pointer_text(p, from, lvalue->a));
    return print_format(p, "%s.%s", lvalue_text(p, from, lvalue->a),
                        print_field(p, lvalue->a->type, lvalue->field));
}

/* The variable's address, once the device knows of it. */
static const char *exposed_variable(printer *p, const ir_var *var)
{
    if (is_tracked(p, var)) return print_var_address(p, var);
    return print_format(p, "check->expose(check, %d, %s, %" PRId64 ")", variable_site(p, var),
                        print_var_address(p, var), var->type->bytes);
}

const char *exposed_address(printer *p, const ir_expr *address)
{
    path root = find_root(address, true);
    if (root.pointer) root.base = print_format(p, "(%s)", print_expr(p, root.pointer));
    const char *text = pointer_text(p, &root, address);
    if (root.pointer || is_tracked(p, root.var)) return text;
    return print_format(p, "(%s, %s)", exposed_variable(p, root.var), text);
}

/* ---- Accesses ---- */

static bool is_plain_variable(const printer *p, const ir_expr *expr)
{
    while (expr->kind == EXPR_MEMBER) expr = expr->a;
    return expr->kind == EXPR_VAR && !is_tracked(p, expr->var);
}

/* Which of the kernel's arrays a pointer is written as, or -1. */
static int array_named(const printer *p, const ir_expr *pointer)
{
    const ir_kernel *kernel = ((const check_emitter *)p->context)->kernel;
    int64_t offset = 0;
    for (; pointer->kind == EXPR_MEMBER; pointer = pointer->a) offset += pointer->field->offset;
    FOR_EACH(array, kernel->arrays)
        if (array->parameter == pointer->var && array->offset == pointer->var->offset + offset)
            return (int)(array - kernel->arrays.items);
    return -1;
}

static path begin_access(printer *p, const ir_expr *step, bool is_pointer, int flags)
{
    path root = find_root(step, is_pointer);
    const ir_type *type = is_pointer ? step->type->element : step->type;
    const weft_check_site details = {
        .reals = flags & WEFT_CHECK_WRITES ? add_reals(p, type) : 0,
        .bytes = type->bytes,
        .array = (int16_t)(root.pointer ? array_named(p, root.pointer) : -1),
        .flags = flags | (root.var ? WEFT_CHECK_DIRECT : 0)};
    root.site = add_site(p, step->place, root.var ? variable_title(p, root.var) : NULL, details);
    if (root.pointer)
        root.base = is_plain_variable(p, root.pointer) ? print_expr(p, root.pointer)
                                                       : print_format(p, "base%d", root.site);
    root.hint = root.var || details.array >= 0 ? "0" : root.base;
    return root;
}

/* `rest` is the arguments that follow the base. */
static const char *call_device(printer *p, const path *root, const char *function, const char *rest)
{
    const char *call = print_format(p, "check->%s(check, %d, %s, %s)", function, root->site,
                                    root->var ? exposed_variable(p, root->var) : root->base, rest);
    if (root->var || is_plain_variable(p, root->pointer)) return call;
    return print_format(p, "({ %s = %s; %s; })",
                        print_declarator(p, root->pointer->type, root->base),
                        print_expr(p, root->pointer), call);
}

/* The weft_check_settled that a read from this root is likely to lie in, or NULL. */
static const char *settled_memory(printer *p, const path *root)
{
    const check_emitter *e = p->context;
    if (root->var) return e->settled_names[root->var->id];
    const int array = is_plain_variable(p, root->pointer) ? array_named(p, root->pointer) : -1;
    return array < 0 || e->kernel->arrays.items[array].is_written
               ? NULL
               : print_format(p, "check->settled[%d]", array);
}

const char *checked_lvalue(printer *p, const ir_expr *lvalue, int flags)
{
    if (!is_watched(p, lvalue) && root_var(lvalue)) return NULL;
    path root = begin_access(p, lvalue, false, flags);
    const char *text = lvalue_text(p, &root, lvalue);
    if (!is_watched(p, lvalue)) return text;

    const int64_t bytes = lvalue->type->bytes;
    const bool writes = flags & WEFT_CHECK_WRITES;
    const char *function = writes ? "write" : "read", *address = print_format(p, "&%s", text);
    if (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8)
        function = print_format(p, "%s_word[%d]", function, __builtin_ctzl(bytes));
    const char *settled = !writes && bytes <= 8 ? settled_memory(p, &root) : NULL;
    const char *call = call_device(p, &root, function, settled ? "weft_address" : address);
    if (settled) call = print_format(p, "weft_check_unless(%s, %s, %s)", settled, address, call);
    return print_format(p, "(*(%s)%s)", print_type(p, ir_pointer_type(p->unit, lvalue->type)),
                        call);
}

const char *checked_pointer(printer *p, const ir_expr *pointer, int flags, const char *bytes)
{
    path root = begin_access(p, pointer, true, flags), unchecked = root;
    /* memcpy and memset may move no bytes, and then any pointer will do. */
    unchecked.site = -1;
    const char *text = pointer_text(p, flags & WEFT_CHECK_ATOMIC ? &root : &unchecked, pointer);
    return print_format(p, "(%s)%s", print_type(p, pointer->type),
                        call_device(p, &root, "touch", print_format(p, "%s, %s", text, bytes)));
}
