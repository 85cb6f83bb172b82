/* Shorthand for the IR's constructors. */
#include "ir/writer.h"

#include <assert.h>
#include <string.h>

ir_function *new_entry(ir_unit *unit, const char *name, ir_place place)
{
    ir_function *entry = ir_new_function(unit, name, place);
    entry->linkage = LINKAGE_ENTRY;
    LIST_PUSH(unit->memory, unit->entries, entry);
    return entry;
}

stmt_writer write_into(ir_unit *unit, ir_function *function)
{
    return (stmt_writer){unit, &function->body, function->place};
}

stmt_writer write_over(ir_unit *unit, ir_stmt *stmt, ir_stmt **was)
{
    *was = arena_copy(unit->memory, stmt, sizeof *stmt);
    (*was)->next = NULL;
    *stmt = (ir_stmt){.kind = STMT_BLOCK, .place = stmt->place, .next = stmt->next};
    return (stmt_writer){unit, &stmt->body, stmt->place};
}

void overwrite_stmt(ir_stmt *stmt, const ir_stmt *with)
{
    const ir_stmt was = *stmt;
    *stmt = *with;
    stmt->place = was.place;
    stmt->next = was.next;
}

ir_stmt *initialisation(ir_unit *unit, const ir_stmt *declaration)
{
    ir_expr *var = ir_use(unit, declaration->var);
    if (declaration->value) return ir_assign(unit, var, declaration->value);
    if (!declaration->zeroed) return ir_new_stmt(unit, STMT_BLOCK, declaration->place);
    return zero_fill(unit, var);
}

ir_stmt *zero_fill(ir_unit *unit, ir_expr *lvalue)
{
    ir_stmt *fill = ir_new_stmt(unit, STMT_FILL, lvalue->place);
    LIST_PUSH(unit->memory, fill->arguments, ir_address(unit, lvalue));
    LIST_PUSH(unit->memory, fill->arguments, ir_integer(unit, &ir_i32, 0));
    LIST_PUSH(unit->memory, fill->arguments, ir_integer(unit, &ir_u64, lvalue->type->bytes));
    return fill;
}

typedef struct {
    ir_unit *unit;
    int *twins; /* by a label: 1 more than its new number, or 0 */
} relabeller;

static bool relabel(ir_stmt *stmt, void *context)
{
    const relabeller *r = context;
    if (stmt->kind != STMT_LABEL && stmt->kind != STMT_GOTO) return true;
    if (!r->twins[stmt->label]) r->twins[stmt->label] = ++r->unit->label_count;
    stmt->label = r->twins[stmt->label] - 1;
    return true;
}

ir_stmt *relabelled_copy(ir_unit *unit, const ir_stmt *stmt)
{
    ir_stmt *copy = ir_copy_stmt(unit, stmt);
    relabeller r = {unit, ARENA_ARRAY(unit->memory, int, unit->label_count + 1)};
    ir_walk_stmt(copy, &(ir_visitor){relabel, NULL, &r});
    return copy;
}

static bool jump_instead(ir_stmt *stmt, void *label)
{
    if (stmt->kind != STMT_RETURN) return true;
    stmt->kind = STMT_GOTO;
    stmt->label = *(int *)label;
    return true;
}

void fall_through_returns(ir_unit *unit, ir_block *block, ir_block body, ir_place place)
{
    ir_append(block, ir_new_stmt(unit, STMT_BLOCK, place));
    block->last->body = body;
    if (!find_stmt(body, STMT_RETURN)) return;
    ir_append(block, ir_new_stmt(unit, STMT_LABEL, place));
    block->last->label = unit->label_count++;
    ir_walk_block(body, &(ir_visitor){jump_instead, NULL, &block->last->label});
}

typedef struct {
    ir_unit *unit;
    const ir_var *var;
    ir_var *pointer;
} redirection;

static bool redirect(ir_expr *expr, void *context)
{
    const redirection *r = context;
    const ir_expr *named = expr->kind == EXPR_ADDRESS ? expr->a : expr;
    if (named->kind != EXPR_VAR || named->var != r->var) return true;
    ir_expr *pointer = ir_use(r->unit, r->pointer);
    pointer->place = expr->place;
    *expr = *(named == expr ? ir_deref(r->unit, pointer) : pointer);
    return false;
}

void go_through_pointer(ir_unit *unit, ir_block block, const ir_var *var, ir_var *pointer)
{
    ir_walk_block(block, &(ir_visitor){NULL, redirect, &(redirection){unit, var, pointer}});
}

ir_stmt *support_call(ir_unit *unit, const char *name, ir_expr *const *arguments)
{
    return ir_perform(unit, NULL, ir_external(unit, name, &ir_void, false, arguments));
}

ir_stmt *write_stmt(stmt_writer w, ir_stmt *stmt)
{
    stmt->place = w.place;
    ir_append(w.block, stmt);
    return stmt;
}

ir_var *write_unset(stmt_writer w, const char *name, const ir_type *type)
{
    return write_stmt(w, ir_declare(w.unit, ir_new_var(w.unit, name, type, w.place), NULL))->var;
}

ir_var *write_let(stmt_writer w, const char *name, ir_expr *value)
{
    ir_var *var = write_unset(w, name, value->type);
    w.block->last->value = value;
    return var;
}

void write_set(stmt_writer w, ir_expr *target, ir_expr *value)
{
    write_stmt(w, ir_assign(w.unit, target, ir_convert(w.unit, value, target->type)));
}

void write_move(stmt_writer w, ir_expr *to, ir_expr *from, ir_expr *bytes)
{
    ir_stmt *copy = write_stmt(w, ir_new_stmt(w.unit, STMT_COPY, w.place));
    LIST_PUSH(w.unit->memory, copy->arguments, to);
    LIST_PUSH(w.unit->memory, copy->arguments, from);
    LIST_PUSH(w.unit->memory, copy->arguments, ir_convert(w.unit, bytes, &ir_u64));
}

void write_return(stmt_writer w, ir_expr *value)
{
    write_stmt(w, ir_new_stmt(w.unit, STMT_RETURN, w.place))->value = value;
}

void write_support(stmt_writer w, const char *name, ir_expr *const *arguments)
{
    write_stmt(w, support_call(w.unit, name, arguments));
}

static stmt_writer write_parent(stmt_writer w, ir_stmt_kind kind, ir_expr *value)
{
    ir_stmt *stmt = write_stmt(w, ir_new_stmt(w.unit, kind, w.place));
    stmt->value = value;
    return (stmt_writer){w.unit, &stmt->body, w.place};
}

stmt_writer write_block(stmt_writer w)
{
    return write_parent(w, STMT_BLOCK, NULL);
}

stmt_writer write_if(stmt_writer w, ir_expr *condition)
{
    return write_parent(w, STMT_IF, condition);
}

stmt_writer write_while(stmt_writer w, ir_expr *condition)
{
    return write_parent(w, STMT_LOOP, condition);
}

stmt_writer write_for(stmt_writer w, ir_var *var, ir_expr *end, ir_expr *step)
{
    ir_unit *unit = w.unit;
    const stmt_writer body = write_while(
        w, ir_binary(unit, OP_LESS, ir_use(unit, var), ir_convert(unit, end, var->type)));
    step = step ? ir_convert(unit, step, var->type) : ir_integer(unit, var->type, 1);
    write_set(write_other(w), ir_use(unit, var), ir_binary(unit, OP_ADD, ir_use(unit, var), step));
    return body;
}

stmt_writer write_other(stmt_writer w)
{
    return (stmt_writer){w.unit, &w.block->last->other, w.place};
}

ir_expr *member_named(ir_unit *unit, ir_expr *record, const char *name)
{
    if (record->type->kind == TYPE_POINTER) record = element_number(unit, record, 0);
    FOR_EACH(field, record->type->fields)
        if (strcmp(field->name, name) == 0) return ir_member(unit, record, field);
    assert(!"the record has no such member");
    return NULL;
}

ir_expr *element_at(ir_unit *unit, ir_expr *array, ir_expr *index)
{
    if (array->type->kind == TYPE_ARRAY) array = ir_address(unit, array);
    return ir_deref(unit, ir_offset(unit, array, index));
}

ir_expr *element_number(ir_unit *unit, ir_expr *array, int64_t index)
{
    return element_at(unit, array, ir_integer(unit, &ir_i32, index));
}

ir_type *begin_record(ir_unit *unit, const char *name, bool is_external)
{
    const ir_type record = {
        .kind = TYPE_RECORD, .alignment = 1, .name = name, .is_external = is_external};
    return arena_copy(unit->memory, &record, sizeof record);
}

void append_member(ir_unit *unit, ir_type *record, const char *name, const ir_type *type)
{
    const ir_field *last =
        record->fields.count ? &record->fields.items[record->fields.count - 1] : NULL;
    const int64_t offset =
        last ? ir_round_up(last->offset + last->type->bytes, type->alignment) : 0;
    LIST_PUSH(unit->memory, record->fields, (ir_field){name, type, offset});
    if (type->alignment > record->alignment) record->alignment = type->alignment;
    record->bytes = ir_round_up(offset + type->bytes, record->alignment);
}
