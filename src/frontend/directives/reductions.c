/* The `reduction` clause of a loop: its operators, and sections of arrays. */
#include <string.h>

#include "frontend/directives/host.h"

/* Each `[first:length]` or `[index]` so far. The host works out what is not a number. */
typedef struct {
    const char *name;
    const char *start; /* C for the first element */
    const c_type *element;
    ir_expr *offset, *count; /* in the IR's elements, and in `element`s */
} section;

static ir_expr *bound_of(lowering *l, const section *s, const char *text, const char *role,
                         CXCursor at)
{
    int64_t number;
    if (text_as_integer(text, &number)) return number_of(l, &ir_i64, number);
    if (text_has_effects(text))
        refuse_at(l, at, "a bound of the section of '%s' has a call or an effect", s->name);
    ir_var *var = add_capture(l, arena_format(l->memory, "%s_%s", s->name, role), &ir_i64, text);
    if (l->frame->loop->shares) ir_set_integer(l->unit, &var->attributes, "own", 1);
    return ir_use(l->unit, var);
}

static bool is_number(const ir_expr *expr, int64_t number)
{
    return expr->kind == EXPR_CONSTANT && expr->integer == number;
}

static ir_expr *product(lowering *l, ir_expr *a, ir_expr *b)
{
    if (is_number(a, 0) || is_number(b, 1)) return a;
    return is_number(a, 1) ? b : fold_binary(l, OP_MULTIPLY, a, b);
}

/* Returns what follows the brackets. OpenMP asks that a section be contiguous. */
static const char *narrow(lowering *l, section *s, const char *text, bool is_first, CXCursor at)
{
    const c_type *row = s->element;
    if (*text != '[' || !row->element || (!is_first && !c_is_array(row)))
        refuse_at(l, at, "the loop reduces into a part of '%s' that is not one array", s->name);
    const char *end = printed_scan(text + 1, ""), *colon = printed_scan(text + 1, ":");
    const char *low = text_trimmed(l->memory, text + 1, colon);
    const char *length = colon < end ? text_trimmed(l->memory, colon + 1, end) : "1";
    if (strchr(low, '?') || (!*length && !row->length))
        refuse_at(l, at, "Weft cannot read the section of '%s'", s->name);
    if (!*low) low = "0";
    ir_expr *first = bound_of(l, s, low, "first", at);
    ir_expr *count = *length
                         ? bound_of(l, s, length, "count", at)
                         : fold_binary(l, OP_SUBTRACT, copy_of(l, row->length), copy_of(l, first));
    ir_expr *skipped = product(l, first, c_count(l, row->element, at));
    s->offset = is_number(s->offset, 0) ? skipped : fold_binary(l, OP_ADD, s->offset, skipped);
    s->count = product(l, s->count, count);
    s->start = arena_format(l->memory, "%s[%s]", s->start, low);
    s->element = row->element;
    return *end ? end + 1 + strspn(end + 1, " ") : end;
}

static value capture_section(lowering *l, const instance *outside, const char *text, CXCursor at)
{
    const variable *v = outside->variable;
    const c_type *type = captured_type(l, v->declaration, at);
    section s = {v->name, v->name, type, number_of(l, &ir_i64, 0), number_of(l, &ir_i64, 1)};
    for (const char *rest = text; *rest;) rest = narrow(l, &s, rest, rest == text, at);
    ir_var *var = add_capture(l, v->name, c_pointer(l, s.element)->ir,
                              arena_format(l->memory, "&%s", s.start));
    LIST_PUSH(l->memory, var->extents, product(l, s.count, c_count(l, s.element, at)));
    ir_set_integer(l->unit, &var->attributes, "variable", 1);
    mark_if_own(l, var, outside);
    ir_expr *base = ir_use(l->unit, var);
    if (!is_number(s.offset, 0))
        base = ir_offset(l->unit, base, fold_unary(l, OP_NEGATE, s.offset));
    return (value){.expr = base, .type = c_decayed(l, type)};
}

static bool has_operators(CXType type)
{
    while (type_is_array(type) || type.kind == CXType_Pointer)
        type = type_is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
    return type.kind != CXType_Record;
}

static ir_reduction reduction_by(const char *identifier)
{
    static const char *const spellings[] = {
        [REDUCE_SUM] = "+ -",  [REDUCE_PRODUCT] = "*", [REDUCE_MIN] = "min", [REDUCE_MAX] = "max",
        [REDUCE_AND] = "& &&", [REDUCE_OR] = "| ||",   [REDUCE_XOR] = "^"};
    for (ir_reduction kind = REDUCE_SUM; kind <= REDUCE_XOR; kind++)
        if (spellings[kind] && is_one_of(identifier, spellings[kind])) return kind;
    return REDUCE_NONE;
}

value capture_reduction(lowering *l, const instance *outside, const directive *d, CXCursor at)
{
    const variable *v = outside->variable;
    const list_item *item;
    const char *modifier = reduction_of(d, v->name, &item)->modifier;
    const char *comma = strchr(modifier, ',');
    if (comma && !starts_with(modifier, "default"))
        refuse_at(l, at, "the reduction of '%s' has the modifier '%s'", v->name,
                  text_trimmed(l->memory, modifier, comma));
    const char *identifier =
        text_trimmed(l->memory, comma ? comma + 1 : modifier, strchrnul(modifier, ':'));
    const ir_reduction kind = reduction_by(identifier);
    if (!kind || !has_operators(cursor_type(v->declaration))) {
        if (*item->rest || v->is_array)
            refuse_at(l, at, "the loop reduces the array '%s' by a declared reduction", v->name);
        return capture_user_reduction(l, outside, identifier, at);
    }
    const value result = *item->rest ? capture_section(l, outside, item->rest, at)
                                     : capture_whole(l, outside, true, at);
    const host_loop *loop = l->frame->loop;
    ir_var *var = loop->captures.items[loop->captures.count - 1].var;
    var->reduction = kind;
    if (is_one_of(identifier, "&& ||")) ir_set_integer(l->unit, &var->attributes, "logical", 1);
    return result;
}
