/* Puts statements into the current block, and keeps track of what they write. That decides two
 * things: whether a helper is pure, and whether an operand must be saved because a later operand's
 * effects could change it. Saving only then leaves reductions and subscripts in the shape that the
 * analysis looks for. */
#include "frontend/c/lower.h"

enum { MAX_REUSABLE_SIZE = 12 };

var_facts *facts_of(lowering *l, const ir_var *var)
{
    while (l->facts.count <= var->id) LIST_PUSH(l->memory, l->facts, (var_facts){0});
    return &l->facts.items[var->id];
}

ir_var *new_local(lowering *l, const char *name, const ir_type *type, ir_place place)
{
    return ir_new_var(l->unit, name, type, place.line ? place : l->frame->place);
}

ir_expr *copy_of(lowering *l, const ir_expr *expr)
{
    return ir_copy_expr(l->unit, expr);
}

int expr_size(const ir_expr *expr)
{
    if (!expr) return 0;
    int size = 1 + expr_size(expr->a) + expr_size(expr->b) + expr_size(expr->c);
    FOR_EACH(argument, expr->arguments) size += expr_size(*argument);
    return expr->kind == EXPR_CALL || expr->kind == EXPR_BUILTIN ? size + MAX_REUSABLE_SIZE : size;
}

/* ---- Writes ---- */

/* The variable that an lvalue is part of, or the unchanging pointer parameter it is reached by. */
typedef struct {
    const ir_var *var;
    bool is_through;
} origin;

static origin origin_of_object(lowering *l, const ir_expr *object);

static origin origin_of_pointer(lowering *l, const ir_expr *pointer)
{
    while (pointer->kind == EXPR_OFFSET || pointer->kind == EXPR_CONVERT) pointer = pointer->a;
    if (pointer->kind == EXPR_ADDRESS) return origin_of_object(l, pointer->a);
    const bool is_known = pointer->kind == EXPR_VAR && pointer->var->storage == VAR_PARAMETER &&
                          !facts_of(l, pointer->var)->changes;
    return (origin){is_known ? pointer->var : NULL, true};
}

static origin origin_of_object(lowering *l, const ir_expr *object)
{
    while (object->kind == EXPR_MEMBER) object = object->a;
    if (object->kind != EXPR_VAR) return origin_of_pointer(l, object->a);
    return object->var->storage == VAR_GLOBAL ? (origin){NULL, true} : (origin){object->var, false};
}

static bool pointers_can_see(lowering *l, const ir_var *var)
{
    return var->type->kind == TYPE_ARRAY || var->type->kind == TYPE_RECORD ||
           facts_of(l, var)->is_addressed;
}

static void note_write(lowering *l, origin target)
{
    l->clock++;
    if (target.is_through || pointers_can_see(l, target.var)) l->visible_write_at = l->clock;
    if (target.is_through) l->pointer_write_at = l->clock;
    if (!target.var)
        l->frame->writes_anywhere = true;
    else if (target.is_through)
        facts_of(l, target.var)->is_written_through = true;
    else
        facts_of(l, target.var)->written_at = l->clock;
}

void note_write_through(lowering *l, const ir_expr *pointer)
{
    note_write(l, origin_of_pointer(l, pointer));
}

void note_write_anywhere(lowering *l)
{
    note_write(l, (origin){NULL, true});
}

static bool find_global(ir_expr *expr, void *found)
{
    *(bool *)found |=
        (expr->kind == EXPR_VAR && expr->var->storage == VAR_GLOBAL) ||
        (expr->kind == EXPR_CALL && ir_attribute_of(expr->function->attributes, "symbol"));
    return true;
}

bool reads_globals(lowering *l, ir_function *function)
{
    bool found =
        function->linkage == LINKAGE_EXTERNAL && ir_attribute_of(function->attributes, "symbol");
    const function_list reached = ir_functions_from(l->unit, function);
    FOR_EACH(each, reached) ir_walk_block((*each)->body, &(ir_visitor){NULL, find_global, &found});
    return found;
}

/* ---- Statements ---- */

void put_stmt(lowering *l, ir_stmt *stmt)
{
    if (!stmt->place.line) stmt->place = l->frame->place;
    ir_append(l->frame->block, stmt);
}

ir_stmt *put_new(lowering *l, ir_stmt_kind kind, ir_place place)
{
    ir_stmt *stmt = ir_new_stmt(l->unit, kind, place);
    put_stmt(l, stmt);
    return stmt;
}

void put_assign(lowering *l, ir_expr *target, ir_expr *source)
{
    ir_stmt *stmt = ir_assign(l->unit, target, source);
    stmt->place = l->frame->place;
    put_stmt(l, stmt);
    note_write(l, origin_of_object(l, target));
}

static bool is_failing_assert(ir_block block)
{
    return block.first && block.first == block.last && block.first->kind == STMT_ASSERT &&
           block.first->value->kind == EXPR_CONSTANT && !block.first->value->integer;
}

void put_if(lowering *l, ir_expr *condition, ir_block body, ir_block other)
{
    if (!body.first && is_failing_assert(other)) { /* what the assert macro expands to */
        other.first->value = condition;
        put_stmt(l, other.first);
    } else if (body.first || other.first) {
        ir_stmt *stmt = put_new(l, STMT_IF, condition->place);
        stmt->value = condition;
        stmt->body = body;
        stmt->other = other;
    }
}

void put_bytes(lowering *l, ir_stmt_kind kind, ir_expr *to, ir_expr *from, ir_expr *bytes)
{
    ir_stmt *stmt = put_new(l, kind, l->frame->place);
    LIST_PUSH(l->memory, stmt->arguments, to);
    LIST_PUSH(l->memory, stmt->arguments, from);
    LIST_PUSH(l->memory, stmt->arguments, bytes);
    note_write_through(l, to);
}

ir_expr *put_temporary(lowering *l, const char *name, ir_expr *first)
{
    ir_var *var = new_local(l, name, first->type, first->place);
    put_stmt(l, ir_declare(l->unit, var, first));
    return ir_use(l->unit, var);
}

ir_expr *put_result(lowering *l, const char *name, const ir_type *type, ir_place place)
{
    ir_var *var = new_local(l, name, type, place);
    put_stmt(l, ir_declare(l->unit, var, NULL));
    return ir_use(l->unit, var);
}

ir_expr *reusable(lowering *l, ir_expr *expr)
{
    return expr_size(expr) <= MAX_REUSABLE_SIZE ? expr : put_temporary(l, "operand", expr);
}

/* ---- Order of evaluation ---- */

moment moment_now(const lowering *l)
{
    return (moment){l->frame->block->last, l->clock};
}

static bool has_changed(lowering *l, const ir_expr *expr, int64_t since);

static bool has_moved(lowering *l, const ir_expr *object, int64_t since)
{
    while (object->kind == EXPR_MEMBER) object = object->a;
    return object->kind == EXPR_DEREF && has_changed(l, object->a, since);
}

static bool was_written(lowering *l, origin source, int64_t since)
{
    if (!source.var) return l->visible_write_at > since;
    if (source.is_through) return !source.var->reduction && l->pointer_write_at > since;
    if (source.var->storage == VAR_TABLE) return false;
    return facts_of(l, source.var)->written_at > since ||
           (pointers_can_see(l, source.var) && l->pointer_write_at > since);
}

static bool has_changed(lowering *l, const ir_expr *expr, int64_t since)
{
    if (!expr) return false;
    if (expr->kind == EXPR_ADDRESS) return has_moved(l, expr->a, since);
    if (expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF || expr->kind == EXPR_MEMBER)
        return was_written(l, origin_of_object(l, expr), since) || has_moved(l, expr, since);
    FOR_EACH(argument, expr->arguments)
        if (has_changed(l, *argument, since) ||
            (l->visible_write_at > since && ir_holds_pointers((*argument)->type)))
            return true;
    if (expr->kind == EXPR_CALL && l->visible_write_at > since && reads_globals(l, expr->function))
        return true;
    return has_changed(l, expr->a, since) || has_changed(l, expr->b, since) ||
           has_changed(l, expr->c, since);
}

static void keep_object(lowering *l, ir_expr *object, moment then)
{
    while (object->kind == EXPR_MEMBER) object = object->a;
    if (object->kind == EXPR_DEREF) keep_value(l, &object->a, then);
}

void keep_value(lowering *l, ir_expr **expr, moment then)
{
    if (l->clock == then.clock || !has_changed(l, *expr, then.clock)) return;
    if ((*expr)->kind == EXPR_ADDRESS) {
        keep_object(l, (*expr)->a, then);
    } else if ((*expr)->kind == EXPR_OFFSET) {
        keep_value(l, &(*expr)->a, then);
        keep_value(l, &(*expr)->b, then);
    } else {
        ir_var *var = new_local(l, "earlier", (*expr)->type, (*expr)->place);
        ir_stmt *declaration = ir_declare(l->unit, var, *expr);
        ir_block *block = l->frame->block;
        ir_stmt **link = then.after ? &then.after->next : &block->first;
        declaration->next = *link;
        *link = declaration;
        if (!declaration->next) block->last = declaration;
        *expr = ir_use(l->unit, var);
    }
}

void keep_address(lowering *l, value *object, moment then)
{
    if (object->bits || c_is_array(object->type))
        keep_value(l, &object->expr, then);
    else
        keep_object(l, object->expr, then);
}
