/* Gives each item its own copy of the prologue's variables that it writes. That is the same as one
 * thread's single copy if no iteration reads a value that an earlier one left, which either the
 * directive promises or the assignments show. */
#include "analysis/exposure.h"
#include "passes/loops/loops.h"

typedef struct {
    ir_var *var, *twin;
    const exposure *written; /* NULL if it only points to one that is */
} private_copy;

typedef struct {
    loop_view *l;
    frame *root;
    effects all; /* of the body */
    LIST(private_copy) copies;
} privatiser;

static private_copy *copy_of(const privatiser *p, const ir_var *var)
{
    FOR_EACH(copy, p->copies)
        if (copy->var == var) return copy;
    return NULL;
}

/* ---- What stays on the host ---- */

static void refuse_array(const loop_view *l, const char *name)
{
    ir_error(
        l->unit, l->launch->place,
        "the loop writes '%s', an array that each thread keeps from one iteration to the next; "
        "declare it inside the loop, or in the loop's own private clause",
        name);
}

static bool is_first_write(const effects *all, const region *r)
{
    for (const region *earlier = all->regions.items; earlier < r; earlier++)
        if (earlier->object == r->object && earlier->uses & USE_WRITE) return false;
    return r->uses & USE_WRITE;
}

/* A loop that is still to be proven may write any array, since each access will be judged. */
static void refuse_own_arrays(const privatiser *p)
{
    FOR_EACH(r, p->all.regions) {
        const host_object *host = r->object->host;
        if (!host || host->kind == HOST_STORED || !is_own_object(host) || r->uses & USE_ATOMIC ||
            !is_first_write(&p->all, r))
            continue;
        const ir_var *var = host_origin(host);
        if (var->storage == VAR_GLOBAL ||
            (var_has(var, "variable") && (loop_has(p->l, "shares") || !loop_has(p->l, "unproven"))))
            refuse_array(p->l, var->name);
    }
}

/* What a launch can prove of an array is left to it. */
static bool carries_value(const loop_view *l, ir_var *var, const exposure *x)
{
    if (is_promised_private(l, var) || var_has(var, "scratch")) return false;
    /* A program may count on each thread's getting an iteration, so that it sets up its state. */
    if (var_has(var, "only_left") && (x->is_definite || loop_has(l, "chunked")))
        ir_error(l->unit, l->launch->place,
                 "the loop leaves a value in each thread's own '%s'; make it lastprivate, or a "
                 "reduction",
                 var->name);
    const bool is_array = var->type->kind == TYPE_ARRAY;
    if (is_array && !epilogue_mentions(l, var) && !ir_holds_pointers(var->type)) {
        ir_set_text(l->unit, &var->attributes, "scratch", var->name);
        if (is_set_in_prologue(l, var)) ir_set_integer(l->unit, &var->attributes, "filled", 1);
        return false;
    }
    if (is_array)
        refuse_array(l, var->name);
    else if (x->is_exposed)
        ir_error(
            l->unit, l->launch->place,
            "an iteration may read the value that an earlier one left in '%s'; assign it first "
            "in every iteration, or name it in the loop's private or reduction clause",
            var->name);
    return is_array || x->is_exposed;
}

/* ---- Copies ---- */

static exposures find_written(const privatiser *p)
{
    exposures list = {0};
    FOR_EACH(r, p->all.regions) {
        const ir_var *var = r->object->frame == p->root ? r->object->var : NULL;
        if (var && (var->storage == VAR_PARAMETER || declaration_in_prologue(p->l, var)) &&
            is_first_write(&p->all, r))
            LIST_PUSH(p->l->unit->memory, list, (exposure){.object = r->object, .type = var->type});
    }
    find_exposures(p->root, *item_body(p->l), list);
    return list;
}

static void add_copy(privatiser *p, ir_var *var, const exposure *written)
{
    ir_var *twin = twin_of(p->l->unit, var);
    if (var_has(var, "scratch")) note_mapping(p->l, "scratch %s, tested at launch", var->name);
    twin->attributes = var->storage == VAR_LOCAL ? var->attributes : NULL;
    LIST_PUSH(p->l->unit->memory, p->copies, (private_copy){var, twin, written});
}

static bool points_to_copy(const privatiser *p, ir_var *var)
{
    FOR_EACH(slot, object_of(p->root, var)->contents)
        if (slot->to.object->frame == p->root && copy_of(p, slot->to.object->var)) return true;
    return false;
}

/* A private array may be reached through a pointer or a descriptor that the prologue has set up.
 * Each item then sets up its own. */
static void add_pointers_to_copies(privatiser *p)
{
    for (bool again = true; again;) {
        again = false;
        FOR_PROLOGUE(stmt, p->l)
        {
            if (stmt->kind != STMT_DECLARE || copy_of(p, stmt->var) ||
                !points_to_copy(p, stmt->var))
                continue;
            add_copy(p, stmt->var, NULL);
            again = true;
        }
    }
}

static void repeat_setup(const privatiser *p, ir_stmt *stmt, ir_block *head)
{
    ir_unit *unit = p->l->unit;
    const private_copy *copy = copy_of(p, stmt->target ? root_var(stmt->target) : stmt->var);
    if (copy && stmt->kind == STMT_DECLARE) {
        ir_append(head,
                  copy->written ? ir_declare(unit, copy->twin, NULL) : ir_copy_stmt(unit, stmt));
        head->last->var = copy->twin;
    } else if (copy && stmt->kind == STMT_ASSIGN) {
        if (!copy->written) ir_append(head, ir_copy_stmt(unit, stmt));
    } else if (stmt->kind != STMT_DECLARE) {
        FOR_EACH(other, p->copies)
            if (!other->written && stmt_mentions(stmt, other->var))
                ir_error(
                    unit, stmt->place,
                    "the loop reaches a private variable through '%s', which is set before it; "
                    "declare both inside the loop",
                    other->var->name);
    }
}

static void declare_copies(const privatiser *p)
{
    ir_unit *unit = p->l->unit;
    ir_block head = {0}, *body = item_body(p->l);
    FOR_EACH(copy, p->copies)
        if (copy->var->storage == VAR_PARAMETER)
            ir_append(&head, ir_declare(unit, copy->twin, NULL));
    FOR_PROLOGUE(stmt, p->l) repeat_setup(p, stmt, &head);
    append_block(&head, take_block(body));
    *body = head;
    FOR_EACH(copy, p->copies) replace_var(unit, *body, copy->var, copy->twin);
}

static void fill_copy(const privatiser *p, const private_copy *copy)
{
    ir_unit *unit = p->l->unit;
    ir_stmt *declaration = item_body(p->l)->first;
    while (declaration->var != copy->twin) declaration = declaration->next;
    ir_block filling = {0};
    write_move(around_scratch((stmt_writer){unit, &filling, declaration->place},
                              ir_integer(unit, &ir_bool, true)),
               ir_address(unit, ir_use(unit, copy->twin)),
               ir_address(unit, ir_use(unit, copy->var)), bytes_of_var(unit, copy->var));
    filling.last->next = declaration->next;
    declaration->next = filling.first;
}

void privatise(loop_view *l)
{
    if (l->launch->kind != STMT_ITEMS) return;
    privatiser p = {l, .root = view_frame(l)};
    p.all = effects_of_block(p.root, *item_body(l));
    refuse_own_arrays(&p);
    const exposures written = find_written(&p);
    FOR_EACH(x, written)
        if (!carries_value(l, x->object->var, x)) add_copy(&p, x->object->var, x);
    add_pointers_to_copies(&p);
    declare_copies(&p);
    FOR_EACH(copy, p.copies)
        if (var_has(copy->var, "filled")) fill_copy(&p, copy);
    FOR_EACH(copy, p.copies)
        if (copy->written && epilogue_mentions(l, copy->var))
            keep_last_value(l, copy->var, copy->twin, copy->written->is_definite);
}
