/* What the inspector knows of an expression. */
#include <stb_ds.h>

#include "analysis/scratch/inspector.h"
#include "ir/tree.h"

static const known nothing = {.kind = KNOWN_NOTHING};

static known number(const ir_type *type, int64_t value, uint64_t sources)
{
    return (known){KNOWN_NUMBER, ir_wrap(type, value), NULL, sources};
}

bool decides(inspector *in, known value)
{
    if (value.kind == KNOWN_NUMBER) in->decisive |= value.sources;
    return value.kind == KNOWN_NUMBER;
}

static known advance(known pointer, known count, known stride, int64_t bytes)
{
    if (pointer.kind != KNOWN_POINTER) return pointer.kind == KNOWN_NUMBER ? nothing : pointer;
    if (count.kind != KNOWN_NUMBER || stride.kind != KNOWN_NUMBER)
        return (known){.kind = KNOWN_TARGET, .into = pointer.into};
    const uint64_t step = (uint64_t)count.number * (uint64_t)stride.number * (uint64_t)bytes;
    pointer.number = (int64_t)((uint64_t)pointer.number + step);
    pointer.sources |= count.sources | stride.sources;
    return pointer;
}

known inspect_address(inspector *in, const ir_expr *lvalue)
{
    const known one = {.kind = KNOWN_NUMBER, .number = 1};
    switch (lvalue->kind) {
    case EXPR_VAR: return address_of_var(in, lvalue->var);
    case EXPR_DEREF: return inspect_expr(in, lvalue->a);
    case EXPR_MEMBER:
        return advance(inspect_address(in, lvalue->a), one, one, lvalue->field->offset);
    default: return (known){.kind = KNOWN_LOST};
    }
}

static known offset(inspector *in, const ir_expr *expr)
{
    const known pointer = inspect_expr(in, expr->a), count = inspect_expr(in, expr->b);
    const known stride = expr->stride ? inspect_expr(in, expr->stride) : number(&ir_i64, 1, 0);
    return advance(pointer, count, stride, expr->type->element->bytes);
}

/* Numbers, or offsets in one variable. */
static bool are_comparable(known a, known b)
{
    return a.kind == b.kind && a.into == b.into &&
           (a.kind == KNOWN_NUMBER || a.kind == KNOWN_POINTER);
}

static known logical(inspector *in, const ir_expr *expr)
{
    const known a = inspect_expr(in, expr->a);
    const bool settles = expr->op == OP_OR;
    if (decides(in, a)) return a.number == settles ? a : inspect_expr(in, expr->b);
    const known b = inspect_expr(in, expr->b);
    return b.kind == KNOWN_NUMBER && b.number == settles ? b : nothing;
}

static known binary(inspector *in, const ir_expr *expr)
{
    if (expr->op == OP_AND || expr->op == OP_OR) return logical(in, expr);
    const known a = inspect_expr(in, expr->a), b = inspect_expr(in, expr->b);
    const ir_type *type = a.kind == KNOWN_POINTER ? &ir_i64 : expr->a->type;
    int64_t result;
    if (!are_comparable(a, b) || !ir_fold(expr->op, type, a.number, b.number, &result))
        return nothing;
    return number(expr->type, result, a.sources | b.sources);
}

static known distance(inspector *in, const ir_expr *expr)
{
    const known a = inspect_expr(in, expr->a), b = inspect_expr(in, expr->b);
    const int64_t bytes = expr->a->type->element->bytes;
    if (!are_comparable(a, b) || !bytes) return nothing;
    return number(&ir_i64, (a.number - b.number) / bytes, a.sources | b.sources);
}

static known unary(inspector *in, const ir_expr *expr)
{
    const known a = inspect_expr(in, expr->a);
    if (a.kind != KNOWN_NUMBER) return nothing;
    const uint64_t x = (uint64_t)a.number;
    const uint64_t result = expr->op == OP_NEGATE ? -x : expr->op == OP_COMPLEMENT ? ~x : !x;
    return number(expr->type, (int64_t)result, a.sources);
}

static known convert(inspector *in, const ir_expr *expr)
{
    const known a = inspect_expr(in, expr->a);
    if (expr->type->kind == TYPE_POINTER) return a.kind == KNOWN_NUMBER ? nothing : a;
    if (a.kind != KNOWN_NUMBER || !is_integer(expr->type)) return nothing;
    return number(expr->type, a.number, a.sources);
}

static bool may_lead_inside(known value)
{
    return value.kind == KNOWN_RECORD ? value.into->holds_pointers : value.kind > KNOWN_NUMBER;
}

static known either(inspector *in, const ir_expr *expr)
{
    const known condition = inspect_expr(in, expr->a);
    if (decides(in, condition)) return inspect_expr(in, condition.number ? expr->b : expr->c);
    const known b = inspect_expr(in, expr->b), c = inspect_expr(in, expr->c);
    if (!may_lead_inside(b) && !may_lead_inside(c)) return nothing;
    const bool is_one = b.into && b.into == c.into && expr->type->kind == TYPE_POINTER;
    return is_one ? (known){.kind = KNOWN_TARGET, .into = b.into} : (known){.kind = KNOWN_LOST};
}

static known builtin(inspector *in, const ir_expr *expr)
{
    known x[2] = {nothing, nothing};
    for (int k = 0; k < expr->arguments.count; k++)
        x[k > 0] = inspect_expr(in, expr->arguments.items[k]);
    if (x[0].kind != KNOWN_NUMBER) return nothing;
    if (expr->op == OP_ABS && x[0].number != INT64_MIN)
        return number(expr->type, x[0].number < 0 ? -x[0].number : x[0].number, x[0].sources);
    if ((expr->op != OP_MIN && expr->op != OP_MAX) || x[1].kind != KNOWN_NUMBER) return nothing;
    int64_t is_less;
    ir_fold(OP_LESS, expr->type, x[0].number, x[1].number, &is_less);
    return number(expr->type, x[is_less != (expr->op == OP_MIN)].number,
                  x[0].sources | x[1].sources);
}

static known call(inspector *in, const ir_expr *expr)
{
    const ir_function *function = expr->function;
    known arguments[expr->arguments.count + 1];
    bool leads_inside = false;
    for (int k = 0; k < expr->arguments.count; k++) {
        arguments[k] = inspect_expr(in, expr->arguments.items[k]);
        leads_inside |= may_lead_inside(arguments[k]);
    }
    if (function->linkage == LINKAGE_EXTERNAL) {
        if (leads_inside) inspector_fail(in, "'%s' is given a local variable", function->name);
        return nothing;
    }
    for (int k = 0; k < expr->arguments.count; k++) {
        const ir_var *parameter = function->parameters.items[k];
        declare_storage(in, parameter, nothing);
        known_store(in, address_of_var(in, parameter), parameter->type, arguments[k]);
    }
    storage *result = hmget(in->results, expr);
    if (!result) hmput(in->results, expr, result = new_storage(in));
    result->cells.count = 0;
    inspect_function(in, function, result);
    return expr->type == &ir_void ? nothing : known_load(in, address_in(result), expr->type);
}

known inspect_expr(inspector *in, const ir_expr *expr)
{
    in->steps_left--;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return is_integer(expr->type) ? (known){.kind = KNOWN_NUMBER, .number = expr->integer}
                                      : nothing;
    case EXPR_VAR:
    case EXPR_DEREF:
    case EXPR_MEMBER: return known_load(in, inspect_address(in, expr), expr->type);
    case EXPR_ADDRESS: return inspect_address(in, expr->a);
    case EXPR_OFFSET: return offset(in, expr);
    case EXPR_DISTANCE: return distance(in, expr);
    case EXPR_CONVERT: return convert(in, expr);
    case EXPR_UNARY: return unary(in, expr);
    case EXPR_BINARY: return binary(in, expr);
    case EXPR_SELECT: return either(in, expr);
    case EXPR_BUILTIN: return builtin(in, expr);
    case EXPR_CALL: return call(in, expr);
    default: return nothing;
    }
}
