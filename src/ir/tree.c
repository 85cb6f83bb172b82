/* Small questions about trees of the IR, and edits to them. */
#include "ir/tree.h"

#include <string.h>

#include <stb_ds.h>

ir_stmt *pop_stmt(ir_block *block)
{
    ir_stmt *stmt = block->first;
    if (!stmt) return NULL;
    block->first = stmt->next;
    if (!block->first) block->last = NULL;
    stmt->next = NULL;
    return stmt;
}

ir_block take_block(ir_block *block)
{
    const ir_block taken = *block;
    *block = (ir_block){0};
    return taken;
}

void append_block(ir_block *block, ir_block more)
{
    if (!more.first) return;
    *(block->last ? &block->last->next : &block->first) = more.first;
    block->last = more.last;
}

void prepend_stmt(ir_block *block, ir_stmt *stmt)
{
    const ir_block rest = take_block(block);
    ir_append(block, stmt);
    append_block(block, rest);
}

ir_stmt *wrap_stmt(ir_unit *unit, ir_stmt_kind kind, ir_stmt *stmt)
{
    ir_stmt *wrapper = ir_new_stmt(unit, kind, stmt->place);
    ir_append(&wrapper->body, stmt);
    return wrapper;
}

ir_stmt *only_stmt(ir_block block)
{
    if (!block.first || block.first->next) return NULL;
    return block.first->kind == STMT_BLOCK ? only_stmt(block.first->body) : block.first;
}

ir_stmt *find_stmt(ir_block block, ir_stmt_kind kind)
{
    FOR_STATEMENTS(stmt, block) {
        ir_stmt *found = stmt->kind == kind ? stmt : find_stmt(stmt->body, kind);
        if (found || (found = find_stmt(stmt->other, kind))) return found;
    }
    return NULL;
}

bool stmt_contains(ir_stmt *stmt, ir_stmt_kind kind)
{
    return stmt->kind == kind || find_stmt(stmt->body, kind) || find_stmt(stmt->other, kind);
}

typedef struct {
    int key;
} label_set;

static bool note_label(ir_stmt *stmt, void *context)
{
    label_set **labels = context;
    if (stmt->kind == STMT_LABEL) hmputs(*labels, (label_set){stmt->label});
    return true;
}

/* `caught` has a bit for each kind of statement that belongs to something inside the block. */
static ir_stmt *first_escape(ir_block block, unsigned caught, label_set **labels)
{
    const unsigned jumps =
        1U << STMT_BREAK | 1U << STMT_CONTINUE | 1U << STMT_RETURN | 1U << STMT_CASE;
    FOR_STATEMENTS(stmt, block) {
        if (jumps & ~caught & 1U << stmt->kind) return stmt;
        if (stmt->kind == STMT_GOTO && hmgeti(*labels, stmt->label) < 0) return stmt;
        unsigned inner = caught;
        if (stmt->kind == STMT_SWITCH) inner |= 1U << STMT_BREAK | 1U << STMT_CASE;
        if (stmt->kind == STMT_LOOP || stmt->kind == STMT_ITEMS)
            inner |= 1U << STMT_BREAK | 1U << STMT_CONTINUE;
        ir_stmt *found = first_escape(stmt->body, inner, labels);
        if (found || (found = first_escape(stmt->other, inner, labels))) return found;
    }
    return NULL;
}

ir_stmt *find_escape(ir_block block, bool allows_continue)
{
    label_set *labels = NULL;
    ir_walk_block(block, &(ir_visitor){.stmt = note_label, .context = &labels});
    ir_stmt *found = first_escape(block, allows_continue ? 1U << STMT_CONTINUE : 0, &labels);
    hmfree(labels);
    return found;
}

ir_stmt *inner_items(const ir_stmt *items)
{
    ir_stmt *inner = only_stmt(items->body);
    return inner && inner->kind == STMT_ITEMS ? inner : NULL;
}

ir_var *assigned_var(const ir_stmt *stmt)
{
    if (stmt->kind == STMT_DECLARE) return stmt->var;
    return stmt->kind == STMT_ASSIGN && stmt->target->kind == EXPR_VAR ? stmt->target->var : NULL;
}

ir_expr *lossless_operand(const ir_stmt *stmt)
{
    const ir_expr *value = stmt->value;
    return value && value->kind == EXPR_CONVERT && value->type == &ir_i32 &&
                   value->a->type == &ir_i64 && ir_attribute_of(stmt->attributes, "lossless")
               ? value->a
               : NULL;
}

ir_var *root_var(const ir_expr *lvalue)
{
    while (lvalue->kind == EXPR_MEMBER) lvalue = lvalue->a;
    return lvalue->kind == EXPR_VAR ? lvalue->var : NULL;
}

typedef struct {
    const ir_var *var;
    bool found;
} search;

static bool look_for_var(ir_expr *expr, void *context)
{
    search *s = context;
    s->found |= expr->kind == EXPR_VAR && expr->var == s->var;
    return !s->found;
}

bool expr_mentions(ir_expr *expr, const ir_var *var)
{
    search s = {.var = var};
    ir_walk_expr(expr, &(ir_visitor){.expr = look_for_var, .context = &s});
    return s.found;
}

bool stmt_mentions(ir_stmt *stmt, const ir_var *var)
{
    search s = {.var = var};
    ir_walk_stmt(stmt, &(ir_visitor){.expr = look_for_var, .context = &s});
    return s.found;
}

bool is_integer_constant(const ir_expr *expr, int64_t value)
{
    return expr->kind == EXPR_CONSTANT && is_integer(expr->type) && expr->integer == value;
}

bool is_global_array(const ir_array *array)
{
    const char *origin = array ? ir_attribute_text(array->attributes, "origin") : NULL;
    return origin && !strcmp(origin, "GLOBAL");
}

bool is_integer(const ir_type *type)
{
    return type->kind == TYPE_INT || type->kind == TYPE_BOOL;
}

bool type_fits(const ir_type *from, const ir_type *to)
{
    if (!ir_is_arithmetic(from) || !ir_is_arithmetic(to)) return false;
    if (from == to || from->kind == TYPE_BOOL) return true;
    if (from->kind == TYPE_FLOAT && to->kind != TYPE_FLOAT) return false;
    return from->bytes < to->bytes && (to->kind == TYPE_FLOAT || to->is_signed || !from->is_signed);
}

int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a < 0 ? -a : a;
}

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
    ir_function *owner;
    bounded_arrays found;
} array_search;

static bool find_bounded(ir_stmt *stmt, void *context)
{
    array_search *s = context;
    const ir_attribute *bound = stmt->kind == STMT_DECLARE && stmt->var->length
                                    ? ir_attribute_of(stmt->var->attributes, "bound")
                                    : NULL;
    if (bound && bound->integer >= 0 && bound->integer < s->kernel->bounds.count)
        LIST_PUSH(s->unit->memory, s->found,
                  (bounded_array){stmt->var, s->owner, (int)bound->integer});
    return true;
}

bounded_arrays find_bounded_arrays(ir_unit *unit, const ir_kernel *kernel)
{
    array_search s = {.unit = unit, .kernel = kernel};
    if (!kernel->bounds.count) return s.found;
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions) {
        s.owner = *function;
        ir_walk_block(s.owner->body, &(ir_visitor){.stmt = find_bounded, .context = &s});
    }
    return s.found;
}
