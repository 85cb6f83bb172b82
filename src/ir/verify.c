/* The verifier: that nodes form trees, have the operands and types that operations.h gives, and
 * name only what is in scope. A pass may assume all this of its input, and must leave it true. */
#include <setjmp.h>

#include <stb_ds.h>
#include <weft/abi.h>

#include "ir/build.h"
#include "ir/loops.h"
#include "ir/text.h"
#include "ir/tree.h"

enum { IN_LOOP = 1, IN_ITEMS = 2, IN_SWITCH = 4 };
enum { LABEL_USED = 1, LABEL_DEFINED = 2 };

typedef struct {
    ir_unit *unit;
    jmp_buf stop;
    const char *fault;
    const ir_function *function;
    const ir_stmt *stmt;
    bool allows_globals;     /* a launcher, which the host runs, keeps them */
    const ir_type *switched; /* what the nearest switch tests */
    struct {
        const void *key;
        int value;
    } *seen,
        *scoped; /* nodes, functions and accumulators; variables, with their open declarations */
    struct {
        int key, value;
    } *labels;
    LIST(const ir_var *) declared; /* in the blocks that are open */
} verifier;

static void check_block(verifier *v, ir_block block, unsigned within);

static void require(verifier *v, bool holds, const char *subject, const char *rule)
{
    if (holds) return;
    arena *memory = v->unit->memory;
    const char *where = arena_format(memory, "in @%s", v->function->name);
    if (v->stmt)
        where = arena_format(memory, "%s, at `%s`", where, ir_stmt_rows[v->stmt->kind].name);
    if (v->stmt && v->stmt->place.line)
        where =
            arena_format(memory, "%s of %s:%d", where, v->stmt->place.file, v->stmt->place.line);
    v->fault = arena_format(memory, "%s: %s %s", where, subject, rule);
    longjmp(v->stop, 1);
}

static void meet(verifier *v, const void *node, const char *subject)
{
    require(v, !hmget(v->seen, node), subject, "stands in two places; copy it");
    hmput(v->seen, node, 1);
}

static bool takes(unsigned classes, const ir_type *type)
{
    static const unsigned of_kind[TYPE_VECTOR] = {[TYPE_BOOL] = TAKES_BOOLS,
                                                  [TYPE_INT] = TAKES_INTEGERS,
                                                  [TYPE_FLOAT] = TAKES_FLOATS,
                                                  [TYPE_POINTER] = TAKES_POINTERS};
    return of_kind[ir_lane_type(type)->kind] & classes;
}

static bool is_lvalue(const ir_expr *expr)
{
    while (expr->kind == EXPR_MEMBER || expr->kind == EXPR_LANE) expr = expr->a;
    return expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF;
}

static bool is_pointer(const ir_expr *expr)
{
    return expr->type->kind == TYPE_POINTER;
}

static bool is_whole(const ir_expr *expr)
{
    return !expr || expr->type->kind == TYPE_INT;
}

/* ---- Expressions ---- */

static void check_operation(verifier *v, const ir_expr *expr)
{
    const struct ir_op_row *row = &ir_op_rows[expr->op];
    const bool is_builtin = expr->kind == EXPR_BUILTIN;
    const int count = is_builtin ? expr->arguments.count : row->operands;
    require(v, row->kind == expr->kind, row->name, "is of another kind");
    require(v, row->operands ? count == row->operands : count && expr->text, row->name,
            "has the wrong number of operands");
    const ir_type *first = is_builtin ? expr->arguments.items[0]->type : expr->a->type;
    require(v, takes(row->takes, first), row->name, "does not take this type");
    if (expr->op == OP_BITS)
        require(v,
                takes(row->takes, expr->type) &&
                    ir_lane_type(first)->bytes == ir_lane_type(expr->type)->bytes,
                row->name, "changes the width");
    if (row->operands != 2) return;
    const ir_type *second = is_builtin ? expr->arguments.items[1]->type : expr->b->type;
    const bool is_shift = expr->op == OP_SHIFT_LEFT || expr->op == OP_SHIFT_RIGHT;
    require(v, is_shift ? takes(TAKES_INTEGERS, second) : ir_type_equal(first, second), row->name,
            "has operands of different types");
}

static void check_call(verifier *v, const ir_expr *call)
{
    const ir_function *callee = call->function;
    require(v, callee->linkage == LINKAGE_EXTERNAL || hmget(v->seen, callee), callee->name,
            "is recursive");
    require(v, callee->is_pure || (v->stmt && v->stmt->kind == STMT_CALL && v->stmt->value == call),
            callee->name, "has effects, and so needs a statement of its own");
    require(v, call->arguments.count == callee->parameters.count, callee->name,
            "is given the wrong number of arguments");
    for (int k = 0; k < call->arguments.count; k++)
        require(v, ir_type_equal(call->arguments.items[k]->type, callee->parameters.items[k]->type),
                callee->name, "is given an argument of the wrong type");
}

static bool has_proper_operands(const ir_expr *expr)
{
    const unsigned numbers = TAKES_BOOLS | TAKES_INTEGERS | TAKES_FLOATS;
    const ir_expr *a = expr->a, *b = expr->b;
    switch (expr->kind) {
    case EXPR_CONSTANT: return takes(numbers | TAKES_POINTERS, expr->type);
    case EXPR_DEREF: return is_pointer(a);
    case EXPR_MEMBER: return a->type->kind == TYPE_RECORD;
    case EXPR_ADDRESS: return is_lvalue(a) && is_pointer(expr);
    case EXPR_OFFSET:
        return is_pointer(a) && is_whole(b) && is_whole(expr->stride) && is_whole(expr->extent);
    case EXPR_DISTANCE: return is_pointer(a) && is_pointer(b);
    case EXPR_CONVERT:
        if (a->type->kind == TYPE_VECTOR) return expr->type->kind == TYPE_VECTOR;
        if (is_pointer(a) != is_pointer(expr))
            return takes(TAKES_POINTERS | TAKES_INTEGERS | TAKES_BOOLS,
                         is_pointer(a) ? expr->type : a->type);
        return is_pointer(a) || (takes(numbers, a->type) && takes(numbers, expr->type));
    case EXPR_SELECT:
        return takes(TAKES_BOOLS, a->type) && ir_type_equal(b->type, expr->c->type) &&
               b->type != &ir_void;
    case EXPR_LANE: return a->type->kind == TYPE_VECTOR && is_whole(b);
    case EXPR_STRING: return expr->text && is_pointer(expr);
    case EXPR_PARTIAL: return is_pointer(expr);
    default: return true;
    }
}

static void check_accumulator(verifier *v, const ir_accumulator *accumulator)
{
    require(v, accumulator && hmget(v->seen, accumulator), "the accumulator", "is no kernel's");
}

static void check_expr(verifier *v, const ir_expr *expr)
{
    if (!expr) return;
    const struct ir_expr_row *row = &ir_expr_rows[expr->kind];
    const bool has_op =
        expr->kind == EXPR_UNARY || expr->kind == EXPR_BINARY || expr->kind == EXPR_BUILTIN;
    const char *name = has_op       ? ir_op_rows[expr->op].name
                       : *row->name ? row->name
                       : expr->var  ? expr->var->name
                                    : "an expression";
    meet(v, expr, name);
    const ir_expr *const operands[] = {expr->a, expr->b, expr->c, expr->stride, expr->extent};
    for (int k = 0; k < 5; k++) {
        require(v,
                k < 3 ? !operands[k] == (k >= row->operands)
                      : !operands[k] || expr->kind == EXPR_OFFSET,
                name, "has the wrong number of operands");
        check_expr(v, operands[k]);
    }
    FOR_EACH(argument, expr->arguments) check_expr(v, *argument);
    require(v, expr->type && has_proper_operands(expr), name, "has operands of the wrong types");
    if (has_op) check_operation(v, expr);
    if (expr->kind == EXPR_CALL) check_call(v, expr);
    if (expr->kind == EXPR_PARTIAL) check_accumulator(v, expr->accumulator);
    if (expr->kind == EXPR_VAR)
        require(v, expr->var->storage >= VAR_TABLE || hmget(v->scoped, expr->var), name,
                "is not in scope");
    if (expr->kind == EXPR_VAR && expr->var->storage == VAR_GLOBAL)
        require(v, v->allows_globals && ir_attribute_text(expr->var->attributes, "symbol"), name,
                "is a global, which needs a symbol, and ends with the common passes");

    /* An address may know its space. */
    const ir_type *implied = ir_implied_type(v->unit, expr);
    if (!implied || (has_op && expr->op == OP_MATH)) return;
    require(v,
            expr->kind == EXPR_ADDRESS ? ir_type_equal(implied->element, expr->type->element)
                                       : ir_type_equal(implied, expr->type),
            name, "has another type than its operands give");
}

/* ---- Statements ---- */

static void declare(verifier *v, const ir_var *var)
{
    require(v, var->type != &ir_void, var->name, "is void");
    require(v, !var->length || (var->type->kind == TYPE_ARRAY && is_whole(var->length)), var->name,
            "cannot have this length");
    if (var->length && !hmget(v->seen, var->length)) check_expr(v, var->length);
    require(v, (var->reduction == REDUCE_USER) == (var->identity != NULL), var->name,
            "must have an identity just if it has a user's reducer");
    if (var->identity)
        require(v,
                var->identity->kind == EXPR_VAR && var->identity->var->storage == VAR_TABLE &&
                    var->identity->type == var->type->element &&
                    var->identity->type->bytes <= WEFT_ABI_MAX_REDUCER_BYTES &&
                    ir_attribute_text(var->attributes, "combine"),
                var->name, "cannot have this identity");
    const int count = hmget(v->scoped, var);
    hmput(v->scoped, var, count + 1);
    LIST_PUSH(v->unit->memory, v->declared, var);
}

static void check_extents(verifier *v, const ir_var *var)
{
    FOR_EACH(extent, var->extents) {
        check_expr(v, *extent);
        const bool is_index = var->type == &ir_i64 && var->extents.count == 2;
        require(v, (*extent)->type == &ir_i64 && (var->type->kind == TYPE_POINTER || is_index),
                var->name, "cannot have this extent");
    }
}

static void close_scope(verifier *v, int count)
{
    while (v->declared.count > count) {
        const ir_var *var = v->declared.items[--v->declared.count];
        hmgetp(v->scoped, var)->value--;
    }
}

static unsigned parts_of(const ir_stmt *stmt)
{
    return (stmt->var ? PART_VAR : 0) | (stmt->target ? PART_TARGET : 0) |
           (stmt->value ? PART_VALUE : 0) | (stmt->arguments.count ? PART_ARGUMENTS : 0) |
           (stmt->text ? PART_TEXT : 0) | (stmt->accumulator ? PART_ACCUMULATOR : 0) |
           (stmt->body.first ? PART_BODY : 0) | (stmt->other.first ? PART_OTHER : 0);
}

static bool is_proper_atomic(const ir_stmt *stmt)
{
    ir_expr *const *x = stmt->arguments.items;
    return stmt->arguments.count == 2 + (stmt->atomic == ATOMIC_COMPARE_EXCHANGE) &&
           is_pointer(x[0]) && takes(TAKES_INTEGERS | TAKES_FLOATS, x[1]->type) &&
           (x[1]->type->bytes >= 4 ||
            (stmt->atomic == ATOMIC_COMPARE_EXCHANGE && !x[1]->type->is_signed)) &&
           (!stmt->target || ir_type_equal(stmt->target->type, x[1]->type));
}

static bool is_proper_reduction(const ir_stmt *stmt)
{
    const ir_accumulator *into = stmt->accumulator;
    if (into->reduction == REDUCE_USER &&
        (stmt->value->kind != EXPR_CALL || stmt->value->function != into->combine ||
         stmt->value->arguments.count < 2))
        return false;
    const bool is_double = into->type == &ir_loc || into->type == &ir_exact;
    return stmt->arguments.count == (into->type == &ir_loc || ir_reduces_elements(into)) &&
           ir_lane_type(stmt->value->type) == (is_double ? &ir_f64 : into->type);
}

static bool has_proper_types(const verifier *v, const ir_stmt *stmt)
{
    const ir_type *value = stmt->value ? stmt->value->type : NULL;
    ir_expr *const *x = stmt->arguments.items;
    const int count = stmt->arguments.count;
    switch (stmt->kind) {
    case STMT_DECLARE:
        return !value || (ir_type_equal(stmt->var->type, value) && value->kind != TYPE_ARRAY);
    case STMT_ASSIGN:
        return ir_type_equal(stmt->target->type, value) && value->kind != TYPE_ARRAY &&
               value != &ir_void;
    case STMT_CALL:
        return stmt->value->kind == EXPR_CALL &&
               (!stmt->target || ir_type_equal(stmt->target->type, value));
    case STMT_IF:
    case STMT_LOOP:
    case STMT_ASSERT: return !value || value == &ir_bool;
    case STMT_SWITCH: return is_whole(stmt->value);
    case STMT_CASE: return !value || (stmt->value->kind == EXPR_CONSTANT && value == v->switched);
    case STMT_RETURN:
        return !value || (ir_type_equal(v->function->result, value) && value != &ir_void);
    case STMT_ATOMIC: return is_proper_atomic(stmt);
    case STMT_COPY: return count == 3 && is_pointer(x[0]) && is_pointer(x[1]) && is_whole(x[2]);
    case STMT_FILL: return count == 3 && is_pointer(x[0]) && is_whole(x[1]) && is_whole(x[2]);
    case STMT_ITEMS:
        return count == 2 && is_whole(x[0]) && x[0]->type == stmt->var->type &&
               x[1]->type == stmt->var->type;
    case STMT_REDUCE: return is_proper_reduction(stmt);
    default: return true;
    }
}

/* A break out of an item loop is the user's mistake, which a common pass refuses. */
static void check_jump(verifier *v, const ir_stmt *stmt, unsigned within)
{
    const unsigned needs = stmt->kind == STMT_BREAK
                               ? IN_LOOP | IN_SWITCH | (v->unit->is_analysed ? 0 : IN_ITEMS)
                           : stmt->kind == STMT_CONTINUE ? IN_LOOP | IN_ITEMS
                           : stmt->kind == STMT_CASE     ? IN_SWITCH
                                                         : 0;
    require(v, !needs || within & needs, "it", "is not inside a statement that takes it");
    if (stmt->kind != STMT_LABEL && stmt->kind != STMT_GOTO) return;
    const int known = hmget(v->labels, stmt->label);
    require(v, stmt->kind == STMT_GOTO || !(known & LABEL_DEFINED), "the label",
            "is defined twice");
    hmput(v->labels, stmt->label, known | (stmt->kind == STMT_GOTO ? LABEL_USED : LABEL_DEFINED));
}

static void check_stmt(verifier *v, const ir_stmt *stmt, unsigned within)
{
    const struct ir_stmt_row *row = &ir_stmt_rows[stmt->kind];
    const unsigned parts = parts_of(stmt);
    v->stmt = stmt;
    meet(v, stmt, "it");
    require(v, !(row->required & ~(parts | PART_BODY | PART_LABEL)), "it", "lacks an operand");
    require(v, !(parts & ~(row->required | row->optional)), "it", "has an operand too many");
    if (stmt->kind == STMT_DECLARE) declare(v, stmt->var);
    if (stmt->var) check_extents(v, stmt->var);
    check_expr(v, stmt->target);
    check_expr(v, stmt->value);
    FOR_EACH(argument, stmt->arguments) check_expr(v, *argument);
    if (stmt->accumulator) check_accumulator(v, stmt->accumulator);
    FOR_EACH(accumulator, stmt->accumulators) check_accumulator(v, *accumulator);
    require(v, !stmt->target || is_lvalue(stmt->target), "its target", "is no lvalue");
    require(v, has_proper_types(v, stmt), "it", "has operands of the wrong types");
    check_jump(v, stmt, within);

    const int outer = v->declared.count;
    const ir_type *switched = v->switched;
    if (stmt->kind == STMT_ITEMS) declare(v, stmt->var);
    if (stmt->kind == STMT_SWITCH) v->switched = stmt->value->type;
    check_block(v, stmt->body,
                within | (stmt->kind == STMT_LOOP     ? IN_LOOP
                          : stmt->kind == STMT_ITEMS  ? IN_ITEMS
                          : stmt->kind == STMT_SWITCH ? IN_SWITCH
                                                      : 0));
    check_block(v, stmt->other, within);
    v->switched = switched;
    close_scope(v, outer);
}

static void check_block(verifier *v, ir_block block, unsigned within)
{
    const int outer = v->declared.count;
    const ir_stmt *last = NULL;
    FOR_STATEMENTS(stmt, block) check_stmt(v, last = stmt, within);
    require(v, last == block.last, "a block", "does not end with its last statement");
    close_scope(v, outer);
}

/* ---- Functions and kernels ---- */

static void check_function(verifier *v, const ir_function *function)
{
    v->function = function;
    v->stmt = NULL;
    hmfree(v->labels);
    FOR_EACH(parameter, function->parameters) declare(v, *parameter);
    FOR_EACH(parameter, function->parameters) check_extents(v, *parameter);
    check_block(v, function->body, 0);
    close_scope(v, 0);
    v->stmt = NULL;
    for (ptrdiff_t k = 0; k < hmlen(v->labels); k++)
        require(v, v->labels[k].value & LABEL_DEFINED, "a goto", "has no label");
    hmput(v->seen, function, 1);
}

static bool can_accumulate(const ir_accumulator *accumulator)
{
    const ir_type *type = accumulator->type;
    if (accumulator->reduction == REDUCE_USER)
        return accumulator->var->identity && accumulator->var->identity->type == type;
    return accumulator->reduction && accumulator->reduction != REDUCE_MINMAX &&
           (ir_is_arithmetic(type) || type == &ir_loc || type == &ir_exact);
}

static void check_kernel(verifier *v, const ir_kernel *kernel)
{
    const ir_function *function = v->function = kernel->function;
    require(v, function->linkage == LINKAGE_HELPER && function->result == &ir_void, "a kernel",
            "must be a helper that returns void");
    require(v,
            kernel->dimensions >= !ir_is_loop(kernel) &&
                kernel->dimensions <= (v->unit->is_analysed ? 3 : 6) &&
                kernel->dimensions <= function->parameters.count,
            "a kernel", "has one to six indices, and at most three once they are collapsed");
    require(v,
            kernel->argument_bytes >= 0 && kernel->argument_bytes <= WEFT_ABI_MAX_ARGUMENT_BYTES &&
                kernel->arrays.count <= WEFT_ABI_MAX_ARRAYS,
            "its argument block", "is too large");
    require(v,
            !v->unit->is_analysed || kernel->has_groups || !find_stmt(function->body, STMT_ITEMS),
            "a kernel", "has item loops, but not has_groups");
    require(v, kernel->bounds.count <= WEFT_ABI_MAX_BOUNDS, "a kernel", "has too many bounds");
    FOR_EACH(bound, kernel->bounds) require(v, (*bound)->type == &ir_i64, "a bound", "must be i64");
    FOR_EACH(accumulator, kernel->accumulators) {
        meet(v, *accumulator, "an accumulator");
        require(v, can_accumulate(*accumulator), (*accumulator)->var->name,
                "cannot be an accumulator");
    }
    FOR_EACH(array, kernel->arrays) {
        require(v, array->offset >= 0 && array->offset <= kernel->argument_bytes - 8, array->name,
                "lies outside the argument block");
        const ir_var *holder = array->parameter;
        require(v,
                !ir_is_arithmetic(holder->type) && array->offset >= holder->offset &&
                    array->offset - holder->offset <= holder->type->bytes - 8,
                array->name, "is no pointer in its parameter");
        if (array->accumulator) check_accumulator(v, array->accumulator);
    }
    /* A target's passes give the function other parameters. */
    for (int k = 0; !v->unit->is_analysed && k < function->parameters.count; k++) {
        const ir_var *parameter = function->parameters.items[k];
        if (k < kernel->dimensions)
            require(v, parameter->type == &ir_i64, parameter->name, "is an index, and must be i64");
        else
            require(v,
                    parameter->offset >= 0 &&
                        parameter->offset <= kernel->argument_bytes - parameter->type->bytes,
                    parameter->name, "lies outside the argument block");
        require(v, !parameter->reduction || parameter->type->kind == TYPE_POINTER, parameter->name,
                "is a reduction, and must be a pointer");
        require(v, parameter->extents.count <= WEFT_ABI_MAX_RANK, parameter->name,
                "has too many extents");
    }
}

static void check_unit(verifier *v)
{
    v->allows_globals = !v->unit->is_analysed;
    FOR_EACH(kernel, v->unit->kernels) {
        check_kernel(v, *kernel);
        v->allows_globals |= (*kernel)->launcher != NULL;
    }
    const function_list functions = ir_functions_of(v->unit);
    FOR_EACH(function, functions) check_function(v, *function);
}

const char *ir_verify(ir_unit *unit)
{
    verifier *v = ARENA_NEW(unit->memory, verifier);
    v->unit = unit;
    if (!setjmp(v->stop)) check_unit(v);
    hmfree(v->seen);
    hmfree(v->scoped);
    hmfree(v->labels);
    return v->fault;
}
