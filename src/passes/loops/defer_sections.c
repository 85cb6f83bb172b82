/* Leaves to the host what must run one iteration at a time: critical sections, and output to files.
 * An item that reaches one only notes the values of its variables in a log. After the launch, the
 * epilogue runs the sections in the order of their iterations, which gives one thread's result.
 *
 * That is the same only if the items never look at what the sections do. */
#include "analysis/exposure.h"
#include "passes/loops/uses.h"

enum { LARGEST_ENTRY_BYTES = 256 };

typedef struct {
    ir_stmt *stmt;
    bool may_repeat;
    var_list own, logged; /* the item's variables that it names, and those whose values it needs */
    ir_var *log;
} section;

typedef struct {
    loop_view *l;
    ir_unit *unit;
    launch_uses uses;
    LIST(section) sections;
    section *current;
} deferrer;

/* ---- Finding them ---- */

static void find_sections(deferrer *d, ir_block block, bool may_repeat)
{
    FOR_STATEMENTS(stmt, block) {
        if (is_output(stmt)) {
            ir_stmt *call;
            const stmt_writer w = write_over(d->unit, stmt, &call);
            write_stmt(w, call);
            ir_set_text(d->unit, &stmt->attributes, "critical", "");
            ir_set_integer(d->unit, &stmt->attributes, "output", 1);
        }
        if (ir_attribute_of(stmt->attributes, "critical")) {
            LIST_PUSH(d->unit->memory, d->sections,
                      (section){.stmt = stmt, .may_repeat = may_repeat});
        } else {
            find_sections(d, stmt->body, may_repeat || stmt->kind == STMT_LOOP);
            find_sections(d, stmt->other, may_repeat || stmt->kind == STMT_LOOP);
        }
    }
}

/* The host can work out again a pointer that follows from the indices. */
static bool expand_pointer(ir_expr *expr, void *context)
{
    deferrer *d = context;
    if (expr->kind != EXPR_VAR || expr->type->kind != TYPE_POINTER) return true;
    const ir_expr *value = steady_value(&d->uses, expr);
    if (value) *expr = *value;
    return false;
}

static bool has(var_list list, const ir_var *var)
{
    FOR_EACH(each, list)
        if (*each == var) return true;
    return false;
}

static bool declares(ir_block block, const ir_var *var)
{
    FOR_STATEMENTS(stmt, block)
        if (stmt->var == var || declares(stmt->body, var) || declares(stmt->other, var))
            return true;
    return false;
}

static bool note_variable(ir_expr *expr, void *context)
{
    deferrer *d = context;
    section *s = d->current;
    if (expr->var && varies_by_item(&d->uses, expr->var) && !has(s->own, expr->var) &&
        !declares(s->stmt->body, expr->var))
        LIST_PUSH(d->unit->memory, s->own, expr->var);
    return true;
}

/* ---- Whether they can wait. Each returns what stands in the way, or NULL. ---- */

static bool is_deferred(const memory_use *use)
{
    return use->section && ir_attribute_of(use->section->attributes, "critical");
}

static bool is_read_after(const deferrer *d, const section *s, const object *o)
{
    bool is_after = false;
    FOR_EACH(use, d->uses.list) {
        is_after |= use->section == s->stmt;
        if (is_after && use->section != s->stmt && uses_of(&use->where, o) & USE_READ) return true;
    }
    return false;
}

static const char *variables_obstacle(deferrer *d, section *s)
{
    arena *memory = d->unit->memory;
    frame *root = d->uses.root;
    d->current = s;
    ir_walk_block(s->stmt->body, &(ir_visitor){NULL, note_variable, d});
    exposures list = {0};
    FOR_EACH(var, s->own)
        LIST_PUSH(memory, list, (exposure){.object = object_of(root, *var), .type = (*var)->type});
    find_exposures(root, s->stmt->body, list);
    const effects inside = effects_of_block(root, s->stmt->body);
    int64_t bytes = 0;
    FOR_EACH(x, list) {
        ir_var *var = x->object->var;
        const bool outlasts = declaration_in_prologue(d->l, var) &&
                              (!is_promised_private(d->l, var) || epilogue_mentions(d->l, var));
        if (uses_of(&inside, x->object) & USE_WRITE && (outlasts || is_read_after(d, s, x->object)))
            return arena_format(memory, "the iteration goes on to use the value that it gives '%s'",
                                var->name);
        if (!x->is_exposed && uses_of(&inside, x->object)) continue;
        bytes += var->type->bytes;
        if (ir_holds_pointers(var->type) || var->length || bytes > LARGEST_ENTRY_BYTES)
            return arena_format(memory, "'%s' is a pointer, or too large to keep", var->name);
        LIST_PUSH(memory, s->logged, var);
    }
    return NULL;
}

static bool is_named(const memory_use *use)
{
    FOR_EACH(r, use->where.regions)
        if (!is_named_object(r->object)) return false;
    return true;
}

static bool is_written_in_sections(const deferrer *d, const memory_use *use)
{
    FOR_EACH(other, d->uses.list)
        if (is_deferred(other) && other->is_written && uses_may_meet(use, other)) return true;
    return false;
}

static bool is_same_element(deferrer *d, const memory_use *a, const memory_use *b)
{
    if (!a->lvalue || !b->lvalue) return false;
    const ir_expr *first = steady_value(&d->uses, ir_address(d->unit, a->lvalue));
    return first && ir_expr_equal(first, steady_value(&d->uses, ir_address(d->unit, b->lvalue)));
}

/* `use` is a section's. What may come between it and the launch's end is the rest of its iteration,
 * and the later ones, which only a directive keeps from touching the same memory. */
static bool disturbs(deferrer *d, const memory_use *use, const memory_use *other)
{
    const bool is_promised = !loop_has(d->l, "unproven");
    const bool may_follow =
        other > use || other->section || !(is_promised || is_same_element(d, use, other));
    if (!use->is_written && !(other->is_written && may_follow)) return false;
    if (uses_may_meet(use, other)) return true;
    if (is_named(use) && is_named(other)) return false;
    if (use->lvalue && use->lvalue->type->kind == TYPE_POINTER) return false;
    return !is_promised || !is_written_in_sections(d, use);
}

static const char *memory_obstacle(deferrer *d, const section *s)
{
    FOR_EACH(use, d->uses.list) {
        if (use->section != s->stmt || !uses_host_memory(use)) continue;
        FOR_EACH(r, use->where.regions) {
            const ir_var *origin = r->object->host ? host_origin(r->object->host) : NULL;
            if (origin && origin->reduction)
                return arena_format(d->unit->memory, "it uses the reduction '%s'", origin->name);
        }
        FOR_EACH(other, d->uses.list)
            if (!is_deferred(other) && uses_host_memory(other) && disturbs(d, use, other))
                return arena_format(d->unit->memory, "line %d may use the same memory outside it",
                                    other->stmt->place.line);
    }
    return NULL;
}

static const char *obstacle_of(deferrer *d, section *s)
{
    if (s->may_repeat) return "it lies in an inner loop";
    if (find_escape(s->stmt->body, false)) return "a jump leaves it";
    const char *obstacle = variables_obstacle(d, s);
    return obstacle ? obstacle : memory_obstacle(d, s);
}

/* ---- The log ---- */

static ir_expr *part_of_entry(ir_unit *unit, const section *s, ir_expr *iteration, int k)
{
    ir_expr *entry = element_at(unit, ir_use(unit, s->log), iteration);
    return ir_member(unit, entry, &entry->type->fields.items[k]);
}

static void write_copy(stmt_writer w, ir_expr *to, ir_expr *from)
{
    if (to->type->kind != TYPE_ARRAY)
        write_set(w, to, from);
    else
        write_move(w, ir_address(w.unit, to), ir_address(w.unit, from),
                   ir_integer(w.unit, &ir_i64, to->type->bytes));
}

static void allocate_log(const deferrer *d, section *s)
{
    ir_unit *unit = d->unit;
    ir_type *entry = begin_record(unit, "entry", false);
    append_member(unit, entry, "is_due", &ir_u8);
    FOR_EACH(var, s->logged)
        append_member(unit, entry, arena_format(unit->memory, "%s %d", (*var)->name, (*var)->id),
                      (*var)->type);
    ir_var *count = write_let(d->l->before, "count", iteration_count(d->l));
    s->log = allocate_array(d->l, "the sections' values", entry, ir_use(unit, count));
    LIST_PUSH(unit->memory, s->log->extents, ir_use(unit, count));
}

static bool allow_on_host(ir_stmt *stmt, void *unit)
{
    if (is_section(stmt)) stmt->attributes = NULL;
    if (is_output(stmt) || is_stop(stmt)) call_from_launcher(unit, stmt->value);
    return true;
}

/* `k` is the number of an iteration. */
static void write_replay(stmt_writer w, const section *s, ir_var *k)
{
    ir_unit *unit = w.unit;
    w = write_if(w, ir_convert(unit, part_of_entry(unit, s, ir_use(unit, k), 0), &ir_bool));
    const ir_block body = take_block(&s->stmt->body);
    FOR_EACH(var, s->own) {
        ir_var *twin = write_stmt(w, ir_declare(unit, twin_of(unit, *var), NULL))->var;
        replace_var(unit, body, *var, twin);
        for (int n = 0; n < s->logged.count; n++)
            if (s->logged.items[n] == *var)
                write_copy(w, ir_use(unit, twin), part_of_entry(unit, s, ir_use(unit, k), n + 1));
    }
    ir_walk_block(body, &(ir_visitor){allow_on_host, NULL, unit});
    append_block(w.block, body);
}

/* The host looks only from the first iteration that has an entry to the last. */
static void defer_all(deferrer *d)
{
    loop_view *l = d->l;
    ir_unit *unit = d->unit;
    const launch_result first = add_result(l, "first", &ir_i64, REDUCE_MIN, NULL);
    const launch_result last = add_result(l, "last", &ir_i64, REDUCE_MAX, NULL);
    const stmt_writer w = write_block(l->after);
    ir_var *k = write_let(w, "iteration", ir_use(unit, first.result));
    const stmt_writer replay = write_for(
        w, k, ir_binary(unit, OP_ADD, ir_use(unit, last.result), ir_integer(unit, &ir_i64, 1)),
        NULL);
    FOR_EACH(s, d->sections) {
        allocate_log(d, s);
        write_replay(replay, s, k);
        s->stmt->attributes = NULL;
        const stmt_writer item = {unit, &s->stmt->body, s->stmt->place};
        write_set(item, part_of_entry(unit, s, iteration_number(l), 0),
                  ir_integer(unit, &ir_u8, 1));
        for (int n = 0; n < s->logged.count; n++)
            write_copy(item, part_of_entry(unit, s, iteration_number(l), n + 1),
                       ir_use(unit, s->logged.items[n]));
        write_update(item, ir_deref(unit, ir_use(unit, first.pointer)), REDUCE_MIN,
                     iteration_number(l));
        write_update(item, ir_deref(unit, ir_use(unit, last.pointer)), REDUCE_MAX,
                     iteration_number(l));
        note_mapping(l, "the host then runs line %d, in order", s->stmt->place.line);
    }
}

void defer_sections(loop_view *l)
{
    if (l->launch->kind != STMT_ITEMS) return;
    deferrer d = {.l = l, .unit = l->unit};
    find_sections(&d, l->launch->body, jumps_backwards(l->unit, l->launch->body));
    if (!d.sections.count) return;
    d.uses = find_uses(l);
    d.uses.keeps_indices = true;
    FOR_EACH(s, d.sections) ir_walk_block(s->stmt->body, &(ir_visitor){NULL, expand_pointer, &d});
    forget_uses(&d.uses);
    view_settle(l);
    d.uses = find_uses(l);
    d.uses.keeps_indices = true;
    const int errors = l->unit->error_count;
    FOR_EACH(s, d.sections) {
        const char *obstacle = obstacle_of(&d, s);
        if (obstacle)
            ir_error(l->unit, s->stmt->place,
                     "%s, and cannot wait until the loop has ended, since %s",
                     ir_attribute_of(s->stmt->attributes, "output")
                         ? "no device can write to a file"
                         : "this critical or locked section does more than add up results",
                     obstacle);
    }
    if (l->unit->error_count == errors) defer_all(&d);
    forget_uses(&d.uses);
}
