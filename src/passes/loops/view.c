/* A loop's function as the passes see it: its three parts, and small questions and edits. */
#include <string.h>

#include "passes/loops/loops.h"
#include "passes/passes.h"

static void add_flat(ir_unit *unit, stmt_list *list, ir_block block)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_BLOCK && !stmt->attributes)
            add_flat(unit, list, stmt->body);
        else
            LIST_PUSH(unit->memory, *list, stmt);
    }
}

stmt_list flat_statements(ir_unit *unit, ir_block block)
{
    stmt_list list = {0};
    add_flat(unit, &list, block);
    return list;
}

loop_view *view_open(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *function = kernel->function;
    loop_view *l = ARENA_NEW(unit->memory, loop_view);
    *l = (loop_view){unit, kernel,
                     .before = {unit, ARENA_NEW(unit->memory, ir_block), function->place},
                     .after = {unit, ARENA_NEW(unit->memory, ir_block), function->place}};
    const stmt_list statements = flat_statements(unit, take_block(&function->body));
    FOR_EACH(stmt, statements) {
        ir_append(&function->body, *stmt);
        if (ir_attribute_of((*stmt)->attributes, "launch") &&
            ((*stmt)->kind == STMT_LOOP || (*stmt)->kind == STMT_ITEMS))
            l->launch = *stmt;
    }
    if (!l->launch) ir_error(unit, function->place, "the loop never runs, or does not count");
    return l->launch ? l : NULL;
}

void view_settle(loop_view *l)
{
    ir_block *body = &l->kernel->function->body, rest = take_block(body);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (stmt == l->launch) append_block(body, take_block(l->before.block));
        ir_append(body, stmt);
        if (stmt == l->launch) append_block(body, take_block(l->after.block));
    }
    if (l->points) points_destroy(l->points);
    l->points = NULL;
}

frame *view_frame(loop_view *l)
{
    if (l->points) return l->points->root;
    ir_unit *unit = l->unit;
    ir_kernel *shape = ARENA_NEW(unit->memory, ir_kernel);
    shape->function = l->kernel->function;
    FOR_EACH(capture, shape->function->parameters) list_pointers_of(unit, shape, *capture);
    LIST(ir_expr *) targets = {0};
    FOR_PROLOGUE(stmt, l)
    {
        if (stmt->kind != STMT_DECLARE || !stmt->var->reduction) continue;
        list_pointers_of(unit, shape, stmt->var);
        LIST_PUSH(unit->memory, targets, stmt->value);
        stmt->value = NULL;
    }
    l->points = points_solve_host(shape);
    int k = 0;
    FOR_PROLOGUE(stmt, l)
    if (k < targets.count && stmt->kind == STMT_DECLARE && stmt->var->reduction)
        stmt->value = targets.items[k++];
    return l->points->root;
}

/* ---- Questions ---- */

bool loop_has(const loop_view *l, const char *attribute)
{
    return ir_attribute_of(l->kernel->attributes, attribute);
}

bool var_has(const ir_var *var, const char *attribute)
{
    return ir_attribute_of(var->attributes, attribute);
}

typedef struct {
    const ir_var *var;
    bool found;
} address_search;

static bool find_address(ir_expr *expr, void *context)
{
    address_search *s = context;
    s->found |= expr->kind == EXPR_ADDRESS && root_var(expr->a) == s->var;
    return !s->found;
}

bool takes_address(ir_block block, const ir_var *var)
{
    address_search s = {var, false};
    ir_walk_block(block, &(ir_visitor){NULL, find_address, &s});
    return s.found;
}

bool is_section(const ir_stmt *stmt)
{
    return ir_attribute_of(stmt->attributes, "atomic") ||
           ir_attribute_of(stmt->attributes, "critical");
}

typedef struct {
    bool *is_passed; /* by label */
    bool found;
} jump_search;

static bool find_backward_jump(ir_stmt *stmt, void *context)
{
    jump_search *s = context;
    if (stmt->kind == STMT_LABEL) s->is_passed[stmt->label] = true;
    s->found |= stmt->kind == STMT_GOTO && s->is_passed[stmt->label];
    return true;
}

bool jumps_backwards(ir_unit *unit, ir_block block)
{
    jump_search s = {ARENA_ARRAY(unit->memory, bool, unit->label_count + 1), false};
    ir_walk_block(block, &(ir_visitor){find_backward_jump, NULL, &s});
    return s.found;
}

ir_stmt *declaration_in_prologue(const loop_view *l, const ir_var *var)
{
    FOR_PROLOGUE(stmt, l)
    if (stmt->kind == STMT_DECLARE && stmt->var == var) return stmt;
    return NULL;
}

bool epilogue_mentions(const loop_view *l, const ir_var *var)
{
    for (ir_stmt *stmt = l->launch->next; stmt; stmt = stmt->next)
        if (stmt_mentions(stmt, var)) return true;
    return false;
}

bool is_set_in_prologue(const loop_view *l, const ir_var *var)
{
    const ir_stmt *declaration = declaration_in_prologue(l, var);
    if (!declaration || declaration->value || declaration->zeroed) return true;
    FOR_PROLOGUE(stmt, l)
    {
        const bool only_points = stmt->kind != STMT_CALL && stmt->value &&
                                 stmt->value->type->kind == TYPE_POINTER &&
                                 !(stmt->target && expr_mentions(stmt->target, var));
        if (!only_points && stmt_mentions(stmt, var)) return true;
    }
    return false;
}

bool is_promised_private(const loop_view *l, const ir_var *var)
{
    return !loop_has(l, "chunked") && !is_set_in_prologue(l, var);
}

bool is_own_object(const host_object *host)
{
    const ir_var *origin = host_origin(host);
    return origin && (var_has(origin, "own") || var_has(origin, "thread_local"));
}

/* ---- Edits ---- */

ir_expr *bytes_of_var(ir_unit *unit, const ir_var *var)
{
    if (!var->length) return ir_integer(unit, &ir_i64, var->type->bytes);
    return ir_binary(unit, OP_MULTIPLY, ir_copy_expr(unit, var->length),
                     ir_integer(unit, &ir_i64, var->type->element->bytes));
}

stmt_writer around_scratch(stmt_writer w, ir_expr *condition)
{
    const stmt_writer inner = write_if(w, condition);
    ir_set_integer(w.unit, &w.block->last->attributes, "keeps_scratch", 1);
    return inner;
}

stmt_writer write_unagreed(stmt_writer w)
{
    const stmt_writer inner = write_block(w);
    ir_set_integer(w.unit, &w.block->last->attributes, "unagreed", 1);
    return inner;
}

ir_var *twin_of(ir_unit *unit, const ir_var *var)
{
    ir_var *twin = ir_new_var(unit, var->name, var->type, var->place);
    twin->length = ir_copy_expr(unit, var->length);
    return twin;
}

typedef struct {
    ir_unit *unit;
    const ir_var *var;
    ir_var *with;
} replacement;

static bool rename_use(ir_expr *expr, void *context)
{
    const replacement *r = context;
    if (expr->kind == EXPR_VAR && expr->var == r->var) expr->var = r->with;
    return true;
}

void replace_var(ir_unit *unit, ir_block block, const ir_var *var, ir_var *with)
{
    ir_walk_block(block, &(ir_visitor){NULL, rename_use, &(replacement){unit, var, with}});
}

static bool retarget(ir_expr *expr, void *context)
{
    const replacement *r = context;
    const bool is_whole = expr->kind == EXPR_DEREF && ir_type_equal(expr->type, r->with->type);
    const ir_expr *pointer = is_whole ? expr->a : expr;
    if (is_whole && pointer->kind == EXPR_OFFSET && is_integer_constant(pointer->b, 0))
        pointer = pointer->a;
    if (pointer->kind != EXPR_VAR || pointer->var != r->var) return true;
    ir_expr *local = ir_use(r->unit, r->with);
    local->place = expr->place;
    *expr = *(is_whole ? local : ir_address(r->unit, local));
    return false;
}

void replace_target(ir_unit *unit, ir_block block, const ir_var *pointer, ir_var *local)
{
    ir_walk_block(block, &(ir_visitor){NULL, retarget, &(replacement){unit, pointer, local}});
}

static ir_expr *the_attempt(ir_unit *unit)
{
    return ir_external_value(unit, "weft_attempt", ir_pointer_type(unit, &ir_void));
}

void write_decline(loop_view *l, ir_expr *condition, const char *reason)
{
    if (is_integer_constant(condition, false)) return;
    const stmt_writer w = write_if(l->before, condition);
    write_support(w, "weft_abi_loop_decline",
                  IR_LIST(the_attempt(l->unit), ir_string(l->unit, reason)));
    write_return(w, NULL);
}

void spare_agreement(const loop_view *l, const ir_var *local)
{
    FOR_STATEMENTS(stmt, l->kernel->function->body) {
        const bool copies_back = stmt->kind == STMT_ASSIGN && stmt->value->var == local;
        if (var_has(local, "own") && (stmt->var == local || copies_back))
            ir_set_integer(l->unit, &stmt->attributes, "unagreed", 1);
    }
}

void write_apart(loop_view *l, ir_expr *start, ir_expr *bytes, const char *name)
{
    write_support(write_unagreed(l->before), "weft_abi_loop_keep_apart",
                  IR_LIST(the_attempt(l->unit), start, bytes, ir_string(l->unit, name)));
}

void note_mapping(loop_view *l, const char *format, ...)
{
    arena *memory = l->unit->memory;
    va_list arguments;
    va_start(arguments, format);
    const char *phrase = arena_vformat(memory, format, arguments);
    va_end(arguments);
    const char *old = ir_attribute_text(l->kernel->attributes, "mapping");
    if (old && strstr(arena_format(memory, "; %s;", old), arena_format(memory, "; %s;", phrase)))
        return;
    ir_set_text(l->unit, &l->kernel->attributes, "mapping",
                old ? arena_format(memory, "%s; %s", old, phrase) : phrase);
}
