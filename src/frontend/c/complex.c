/* Complex numbers, as records of two reals. One that is computed is a call of the function that
 * makes such a record, whose arguments the next operator takes back out, so sums and scalings stay
 * plain expressions. Products, quotients and <complex.h> are helpers in <weft/detail/complex.h>. */
#include <string.h>

#include "frontend/c/lower.h"
#include "ir/tree.h"

/* A larger lvalue is loaded whole, rather than written out for each part. */
enum { MAX_SHARED_ADDRESS = 24 };

static ir_field fields[2][2] = {{{"re", &ir_f32, 0}, {"im", &ir_f32, 4}},
                                {{"re", &ir_f64, 0}, {"im", &ir_f64, 8}}};
static const ir_type records[2] = {
    {TYPE_RECORD, 8, 4, .name = "complex_float", .fields = {fields[0], 2, 2}},
    {TYPE_RECORD, 16, 8, .name = "complex_double", .fields = {fields[1], 2, 2}}};

const ir_type *complex_type(const ir_type *part)
{
    return &records[part == &ir_f64];
}

bool is_complex(const ir_type *type)
{
    return type == &records[0] || type == &records[1];
}

static const ir_type *real_type(const ir_type *type)
{
    return is_complex(type) ? type->fields.items[0].type : type;
}

/* ---- Parts ---- */

typedef struct {
    ir_expr *re, *im; /* a real number has no `im`, which is not the same as a zero */
} parts;

static ir_function *maker_of(lowering *l, const ir_type *type)
{
    ir_unit *unit = l->unit;
    ir_function **known = &l->complex_makers[type - records];
    if (*known) return *known;
    ir_function *maker = *known = ir_new_function(unit, "make_complex", (ir_place){0});
    ir_var *z = ir_new_var(unit, "z", type, maker->place);
    maker->result = type;
    maker->is_pure = true;
    ir_set_integer(unit, &maker->attributes, "makes_record", 1);
    ir_append(&maker->body, ir_declare(unit, z, NULL));
    FOR_EACH(field, type->fields)
        ir_append(&maker->body,
                  ir_assign(unit, ir_member(unit, ir_use(unit, z), field),
                            ir_use(unit, ir_add_parameter(unit, maker, field->name, field->type))));
    ir_append(&maker->body, ir_new_stmt(unit, STMT_RETURN, maker->place));
    maker->body.last->value = ir_use(unit, z);
    return maker;
}

static ir_expr *imaginary_or_zero(lowering *l, parts z)
{
    return z.im ? z.im : number_of(l, z.re->type, 0);
}

static ir_expr *joined(lowering *l, parts z)
{
    ir_function *maker = maker_of(l, complex_type(z.re->type));
    return ir_call(l->unit, maker, IR_LIST(z.re, imaginary_or_zero(l, z)));
}

static bool is_joined(lowering *l, const ir_expr *z)
{
    return z->kind == EXPR_CALL && z->function == l->complex_makers[z->type - records];
}

static parts parts_of(lowering *l, ir_expr *z)
{
    if (!is_complex(z->type)) return (parts){z, NULL};
    if (is_joined(l, z)) return (parts){z->arguments.items[0], z->arguments.items[1]};
    if (!is_lvalue(z) || expr_size(z) > MAX_SHARED_ADDRESS) z = put_temporary(l, "operand", z);
    return (parts){ir_member(l->unit, copy_of(l, z), &z->type->fields.items[0]),
                   ir_member(l->unit, z, &z->type->fields.items[1])};
}

static parts parts_as(lowering *l, ir_expr *z, const ir_type *real)
{
    const parts p = parts_of(l, z);
    return (parts){fold_convert(l, p.re, real), p.im ? fold_convert(l, p.im, real) : NULL};
}

value complex_part(lowering *l, value z, bool is_imaginary)
{
    if (!is_complex(z.type->ir)) return is_imaginary ? value_of(l, number_of(l, z.type->ir, 0)) : z;
    if (!is_lvalue(z.expr)) {
        const parts p = parts_of(l, z.expr);
        return value_of(l, is_imaginary ? p.im : p.re);
    }
    value part = value_of(l, ir_member(l->unit, z.expr, &z.type->ir->fields.items[is_imaginary]));
    part.is_unaligned = z.is_unaligned;
    return part;
}

ir_expr *complex_convert(lowering *l, ir_expr *z, const ir_type *type)
{
    if (z->type == type) return z;
    if (is_complex(type)) return joined(l, parts_as(l, z, real_type(type)));
    const parts p = parts_of(l, z);
    if (type != &ir_bool) return fold_convert(l, p.re, type);
    return fold_binary(l, OP_OR, truth_of(l, p.re), truth_of(l, p.im));
}

value lower_imaginary(lowering *l, const node *literal)
{
    const ir_type *real =
        real_type(c_type_of(l, cursor_type(literal->cursor), literal->cursor)->ir);
    ir_expr *size = cursor_constant(l, node_child(literal, 0)->cursor);
    return value_of(l, joined(l, (parts){number_of(l, real, 0), fold_convert(l, size, real)}));
}

/* ---- Helpers ---- */

typedef struct {
    const char *name;
    CXCursor found;
} helper_search;

static enum CXChildVisitResult find_helper(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    helper_search *search = data;
    if (cursor.kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(cursor))
        return CXChildVisit_Continue;
    const CXString name = clang_getCursorSpelling(cursor);
    const bool matches = !strcmp(clang_getCString(name), search->name);
    clang_disposeString(name);
    if (matches) search->found = cursor;
    return matches ? CXChildVisit_Break : CXChildVisit_Continue;
}

/* Of <weft/detail/complex.h>; NULL if it has none by that name. */
static ir_function *helper_named(lowering *l, const char *name, const node *use)
{
    helper_search search = {arena_format(l->memory, "weft_%s_", name), clang_getNullCursor()};
    clang_visitChildren(clang_getTranslationUnitCursor(l->source->expanded), find_helper, &search);
    if (clang_Cursor_isNull(search.found)) return NULL;
    l->source->uses_complex_helpers = true;
    return lower_helper(l, search.found, use)->function;
}

/* ---- Operators ---- */

ir_expr *complex_unary(lowering *l, ir_op op, ir_expr *z)
{
    const parts p = parts_of(l, z);
    return joined(l, (parts){op == OP_NEGATE ? fold_unary(l, op, p.re) : p.re,
                             fold_unary(l, OP_NEGATE, p.im)});
}

/* A table's initialiser must come out as constants. */
static ir_expr *operate(lowering *l, ir_op op, ir_expr *a, ir_expr *b)
{
    if (a->kind != EXPR_CONSTANT || b->kind != EXPR_CONSTANT) return fold_binary(l, op, a, b);
    /* A double holds enough bits that rounding again to a float does no harm. */
    const double x = a->real, y = b->real;
    return ir_real(l->unit, a->type,
                   op == OP_ADD        ? x + y
                   : op == OP_SUBTRACT ? x - y
                   : op == OP_MULTIPLY ? x * y
                                       : x / y);
}

static parts sum_of(lowering *l, ir_op op, parts a, parts b)
{
    ir_expr *im = a.im && b.im   ? operate(l, op, a.im, b.im)
                  : a.im         ? a.im
                  : op == OP_ADD ? b.im
                                 : fold_unary(l, OP_NEGATE, b.im);
    return (parts){operate(l, op, a.re, b.re), im};
}

static parts scaled(lowering *l, ir_op op, parts z, ir_expr *factor)
{
    factor = reusable(l, factor);
    return (parts){operate(l, op, z.re, copy_of(l, factor)), operate(l, op, z.im, factor)};
}

static bool is_known(parts z)
{
    return z.re->kind == EXPR_CONSTANT && z.im->kind == EXPR_CONSTANT;
}

/* For 2 * I in a table, where the compiler makes the 2 complex. Each sum has a term that is zero.
 */
static parts constant_product(lowering *l, parts a, parts b)
{
    const ir_op op = OP_MULTIPLY;
    return (parts){operate(l, OP_SUBTRACT, operate(l, op, a.re, b.re), operate(l, op, a.im, b.im)),
                   operate(l, OP_ADD, operate(l, op, a.re, b.im), operate(l, op, a.im, b.re))};
}

static ir_expr *product_or_quotient(lowering *l, ir_op op, parts a, parts b, const node *use)
{
    const complex_range range = l->source->complex_range;
    if (range == COMPLEX_OTHER)
        refuse_at(l, use->cursor,
                  "kernels do not follow -fcx-fortran-rules, or -fcomplex-arithmetic other than "
                  "full and basic; build this file without it, or with -fcx-limited-range");
    const char *name =
        arena_format(l->memory, "%s%s%s", range == COMPLEX_LIMITED ? "limited_" : "",
                     op == OP_DIVIDE ? "divide" : "multiply", a.re->type == &ir_f32 ? "f" : "");
    ir_function *helper = helper_named(l, name, use);
    if (!helper) refuse_at(l, use->cursor, "complex arithmetic needs <weft/kernel.h>; include it");
    return ir_call(l->unit, helper, IR_LIST(a.re, imaginary_or_zero(l, a), b.re, b.im));
}

static parts operand_parts(lowering *l, ir_expr *operand, const ir_type *real)
{
    parts p = parts_as(l, operand, real);
    if (is_integer(operand->type) && l->source->makes_integers_complex)
        p.im = imaginary_or_zero(l, p);
    return p;
}

ir_expr *complex_binary(lowering *l, ir_op op, ir_expr *left, ir_expr *right, const node *use)
{
    const bool is_wide = real_type(left->type) == &ir_f64 || real_type(right->type) == &ir_f64;
    const ir_type *real = is_wide ? &ir_f64 : &ir_f32;
    const parts a = operand_parts(l, left, real), b = operand_parts(l, right, real);
    if (op == OP_EQUAL || op == OP_NOT_EQUAL)
        return fold_binary(l, op == OP_EQUAL ? OP_AND : OP_OR, fold_binary(l, op, a.re, b.re),
                           fold_binary(l, op, imaginary_or_zero(l, a), imaginary_or_zero(l, b)));
    if (op == OP_ADD || op == OP_SUBTRACT) return joined(l, sum_of(l, op, a, b));
    if (!b.im) return joined(l, scaled(l, op, a, b.re));
    if (!a.im && op == OP_MULTIPLY) return joined(l, scaled(l, op, b, a.re));
    if (op == OP_MULTIPLY && (is_integer(left->type) || is_integer(right->type)) && is_known(a) &&
        is_known(b))
        return joined(l, constant_product(l, a, b));
    return product_or_quotient(l, op, a, b, use);
}

/* Versions of libclang differ in whether they make a real operand complex. */
node *complex_operand(node *operand)
{
    while (operand->kind == CXCursor_UnexposedExpr && operand->children.count == 1)
        operand = node_child(operand, 0);
    return operand;
}

/* ---- Constants ---- */

static ir_expr *constant_of(lowering *l, const node *n);

static ir_expr *computed_constant(lowering *l, const node *n)
{
    const node *last = n->children.count ? node_child(n, -1) : n;
    if (n->kind == CXCursor_BinaryOperator) {
        ir_expr *a = constant_of(l, complex_operand(node_child(n, 0)));
        return complex_binary(l, operation_of(clang_getCursorBinaryOperatorKind(n->cursor)), a,
                              constant_of(l, complex_operand(node_child(n, 1))), n);
    }
    if (n->kind == CXCursor_CallExpr && n->children.count == 3 &&
        !strcmp(cursor_name(l->memory, n->cursor), "__builtin_complex"))
        return joined(l, (parts){constant_of(l, node_child(n, 1)), constant_of(l, last)});
    if (n->kind == CXCursor_UnaryOperator &&
        clang_getCursorUnaryOperatorKind(n->cursor) == CXUnaryOperator_Minus)
        return complex_unary(l, OP_NEGATE, constant_of(l, last));
    if (n->kind == CXCursor_CStyleCastExpr || complex_operand((node *)n) != n)
        return complex_convert(l, constant_of(l, last),
                               c_type_of(l, cursor_type(n->cursor), n->cursor)->ir);
    return lower_rvalue(l, n).expr;
}

/* libclang works out only real constants. */
static ir_expr *constant_of(lowering *l, const node *n)
{
    n = node_bare(l, n);
    const ir_type *type = c_type_of(l, cursor_type(n->cursor), n->cursor)->ir;
    ir_expr *z = is_complex(type) ? computed_constant(l, n) : cursor_constant(l, n->cursor);
    if (z && !is_complex(type)) {
        z = fold_convert(l, z, type);
        assume_constant(l, n->cursor, z);
        return z;
    }
    if (!z || !is_joined(l, z) || !is_known(parts_of(l, z)))
        refuse_at(l, n->cursor,
                  "compilers work this complex constant out in different ways; write its parts, as "
                  "in CMPLX(x, y) or x + y * I");
    return z;
}

void complex_image(lowering *l, const ir_type *type, const node *source, unsigned char *bytes)
{
    const parts z = parts_of(l, complex_convert(l, constant_of(l, source), type));
    if (real_type(type) == &ir_f64)
        memcpy(bytes, (double[]){z.re->real, z.im->real}, (size_t)type->bytes);
    else
        memcpy(bytes, (float[]){(float)z.re->real, (float)z.im->real}, (size_t)type->bytes);
}

ir_expr *complex_from_image(lowering *l, const ir_type *type, const unsigned char *bytes)
{
    const ir_type *real = real_type(type);
    return joined(l, (parts){ir_real(l->unit, real, ir_read_real(real, bytes)),
                             ir_real(l->unit, real, ir_read_real(real, bytes + real->bytes))});
}

/* ---- <complex.h> ---- */

static ir_expr *lower_function_call(lowering *l, const call_site *call)
{
    ir_function *helper = helper_named(l, call->name, call->syntax);
    if (!helper)
        refuse_at(l, call->syntax->cursor,
                  "a kernel cannot call '%s', which has no one answer on all devices; write it "
                  "with clog and csqrt",
                  call->name);
    const value *arguments = lower_arguments(l, call, helper->parameters.count);
    return ir_call(l->unit, helper,
                   IR_LIST(arguments[0].expr, call->count > 1 ? arguments[1].expr : NULL));
}

bool lower_complex_call(lowering *l, const call_site *call, value *result)
{
    if (call->is_builtin && !strcmp(call->name, "complex")) {
        c_type_of(l, cursor_type(call->syntax->cursor), call->syntax->cursor);
        const value *arguments = lower_arguments(l, call, 2);
        *result = value_of(l, joined(l, (parts){arguments[0].expr, arguments[1].expr}));
        return true;
    }
    if (call->name[0] != 'c' || !call->count ||
        cursor_type(call->arguments[0]->cursor).kind != CXType_Complex)
        return false;
    c_type_of(l, cursor_type(call->syntax->cursor), call->syntax->cursor);
    if (is_one_of(call->name, "creal crealf cimag cimagf"))
        *result = complex_part(l, lower_arguments(l, call, 1)[0], call->name[1] == 'i');
    else if (is_one_of(call->name, "conj conjf"))
        *result = value_of(l, complex_unary(l, OP_COMPLEMENT, lower_arguments(l, call, 1)->expr));
    else
        *result = value_of(l, lower_function_call(l, call));
    return true;
}
