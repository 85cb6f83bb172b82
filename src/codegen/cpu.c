/* Prints the CPU stage's entries, with vectors spelt as <weft/detail/vector.h> has them. That
 * header is slow to read whole, so the file first lists the types and functions that it uses. */
#include <string.h>

#include "codegen/c/print.h"
#include "codegen/emit.h"
#include "ir/build.h"

typedef LIST(const char *) use_list;

static void note_use(printer *p, const char *name)
{
    use_list *uses = p->context;
    FOR_EACH(known, *uses)
        if (strcmp(*known, name) == 0) return;
    LIST_PUSH(p->unit->memory, *uses, name);
}

static char family_of(const ir_type *vector)
{
    return vector->count == 1 ? 'w' : 'n';
}

static const char *lane_name(const ir_type *vector)
{
    return vector->element == &ir_bool ? "mask" : ir_type_suffix(vector->element);
}

static const char *vector_type(printer *p, const ir_type *type)
{
    const char *name = print_format(p, "%c%s", family_of(type), lane_name(type));
    note_use(p, family_of(type) == 'w' ? "w" : "n");
    note_use(p, name);
    return name;
}

/* wselect_f64(a, b, c). NULL ends the operands. */
static const char *call(printer *p, const char *name, const ir_type *type, ir_expr *const *operands)
{
    vector_type(p, type);
    note_use(p, name);
    const char *text = print_format(p, "%c%s_%s(", family_of(type), name, lane_name(type));
    for (; *operands; operands++)
        text = print_format(p, "%s%s%s", text, print_expr(p, *operands), operands[1] ? ", " : "");
    return print_format(p, "%s)", text);
}

static const char *print_conversion(printer *p, const ir_expr *expr)
{
    const ir_expr *a = expr->a;
    const char *type = vector_type(p, expr->type);
    if (a->type->kind == TYPE_VECTOR) return print_format(p, "%s_of(%s)", type, print_expr(p, a));
    if (a->kind == EXPR_CONSTANT && !a->integer && !a->real && !__builtin_signbit(a->real))
        return print_format(p, "(%s){0}", type);
    return call(p, "splat", expr->type, IR_LIST(expr->a));
}

static bool is_splat(const ir_expr *expr)
{
    return expr->kind == EXPR_CONVERT && expr->a->type == expr->type->element &&
           expr->a->type != &ir_bool;
}

/* C spreads a scalar operand by itself, which saves the compiler a call to inline. */
static const char *print_operation(printer *p, const ir_expr *expr)
{
    static const char *const comparisons[] = {"eq", "ne", "lt", "le", "lt", "le"};
    ir_expr *a = expr->a, *b = expr->b;
    if (expr->op >= OP_EQUAL && expr->op < OP_AND)
        return call(p, comparisons[expr->op - OP_EQUAL], a->type,
                    expr->op < OP_GREATER ? IR_LIST(a, b) : IR_LIST(b, a));
    if (b->type->kind != TYPE_VECTOR || is_splat(a) == is_splat(b)) return NULL;
    return print_format(p, "(%s %s %s)", print_operand(p, is_splat(a) ? a->a : a),
                        print_operator(expr->op), print_operand(p, is_splat(b) ? b->a : b));
}

static const char *print_builtin(printer *p, const ir_expr *expr)
{
    ir_expr *operands[4] = {NULL};
    for (int k = 0; k < expr->arguments.count && k < 3; k++) operands[k] = expr->arguments.items[k];
    if (expr->op == OP_BITS)
        return print_format(p, "((%s)%s)", vector_type(p, expr->type), print_operand(p, *operands));
    return call(p, expr->op == OP_MATH ? expr->text : ir_op_rows[expr->op].name, expr->type,
                operands);
}

/* wload_spread_f64 uses w, wf64 and load_spread. */
static void note_support(printer *p, const char *name)
{
    if ((*name != 'w' && *name != 'n') || strncmp(name, "weft_", 5) == 0) return;
    const char *last = strrchr(name, '_');
    const bool is_typed = last && strchr("iuf", last[1]) && last[1] && strchr("1368", last[2]);
    note_use(p, *name == 'w' ? "w" : "n");
    note_use(p, is_typed ? print_format(p, "%.*s", (int)(last - name - 1), name + 1) : name + 1);
    if (is_typed) note_use(p, print_format(p, "%c%s", *name, last + 1));
}

static const char *print_vector(printer *p, const ir_expr *expr)
{
    if (expr->kind == EXPR_CALL && expr->function->linkage == LINKAGE_EXTERNAL)
        note_support(p, expr->function->name);
    if (expr->type->kind == TYPE_FLOAT && expr->kind == EXPR_BINARY && expr->op == OP_MULTIPLY &&
        !p->unit->contracts && !p->unit->debugging)
        return print_format(p, "weft_unfused(%s * %s)", print_operand(p, expr->a),
                            print_operand(p, expr->b));
    if (expr->type->kind != TYPE_VECTOR) return NULL;
    switch (expr->kind) {
    case EXPR_CONVERT: return print_conversion(p, expr);
    case EXPR_UNARY:
        return expr->op == OP_NOT ? print_format(p, "(~%s)", print_operand(p, expr->a)) : NULL;
    case EXPR_BINARY: return print_operation(p, expr);
    case EXPR_SELECT:
        if (expr->a->type->kind != TYPE_VECTOR) return NULL;
        return call(p, "select", expr->type, IR_LIST(expr->a, expr->b, expr->c));
    case EXPR_BUILTIN: return print_builtin(p, expr);
    default: return NULL;
    }
}

/* weft_TAG_NAME_task is compiled as weft_TAG_NAME_avx2 and its kin. */
static void print_entry(printer *p, print_dialect *dialect, const ir_function *entry)
{
    const char *name = entry->name, *ending = strrchr(name, '_');
    const bool has_plain_loops = ir_attribute_of(entry->attributes, "plain_loops");
    if (has_plain_loops) print_directive(p, "WEFT_BEGIN_PLAIN_LOOPS");
    dialect->function_prefix = "WEFT_HELPER ";
    print_needs_of_function(p, entry);
    print_directive(p, print_format(p, "#define %s WEFT_FOR_VARIANT(%.*s)", name,
                                    ending ? (int)(ending + 1 - name) : 0, name));
    dialect->function_prefix = "WEFT_ENTRY ";
    print_function(p, entry);
    if (has_plain_loops) print_directive(p, "WEFT_END_PLAIN_LOOPS");
    /* The check device's entry has the same name, and may share the file. */
    print_directive(p, print_format(p, "#undef %s", name));
}

void emit_cpu(ir_unit *unit, FILE *out)
{
    static const char *const reserved[] = {"asm", "linux", "typeof", "unix", "unset", NULL};
    print_dialect dialect = {.table_prefix = "static const ",
                             .math_prefix = "__builtin_",
                             .reserved_names = unit->debugging ? reserved : NULL,
                             .expr = print_vector,
                             .vector_type = vector_type};
    arena_text text;
    use_list uses = {0};
    printer *p = print_open(unit, &dialect, &uses, arena_open_text(&text));
    p->holds_place = unit->debugging;
    FOR_EACH(entry, unit->entries) print_entry(p, &dialect, *entry);
    print_close(p);
    fputs("/* CPU code, written by weftcc. */\n", out);
    FOR_EACH(name, uses) fprintf(out, "#define WEFT_USES_%s 1\n", *name);
    fprintf(out, "#include <weft/detail/%s.h>\n\n%s", uses.count ? "vector" : "entry",
            arena_close_text(unit->memory, &text));
}
