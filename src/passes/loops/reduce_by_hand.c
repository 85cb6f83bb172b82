/* Finds the reductions that no clause names: what the loop only ever updates, in one way, and
 * never looks at. Iterations may share such a place in three ways.
 *
 *  - They update it in atomic or critical sections.
 *  - It is a thread's own, as a private sum or part[omp_get_thread_num()] is.
 *  - No directive speaks, so they run in order. A floating sum then has to keep that order.
 *
 * A place that is the same in all iterations, or lies in an array of known length, becomes a
 * reduction. A critical section that only makes updates is gone, and those that are left of it are
 * atomic. */
#include <string.h>

#include "passes/loops/uses.h"

/* A launch costs as much as its results are long, so a longer shared array takes atomics. */
enum { MOST_SHARED_ELEMENTS = 1024 };

typedef struct {
    ir_expr *base;  /* in the prologue's terms; NULL if the place is to be updated atomically */
    ir_expr *count; /* of its elements; NULL for one that is no array */
    LIST(memory_use *) members;
    ir_reduction kind; /* REDUCE_NONE once it has failed */
} update_group;

typedef struct {
    loop_view *l;
    ir_unit *unit;
    launch_uses uses;
    LIST(update_group *) groups;
    update_group **group_of; /* by use */
} searcher;

/* ---- Structs, such as complex numbers ---- */

typedef struct {
    const ir_expr *whole;
    const ir_field *field;
    int own, others; /* how often it is mentioned */
} member_search;

static bool count_member(ir_expr *expr, void *context)
{
    member_search *m = context;
    const bool is_own =
        expr->kind == EXPR_MEMBER && expr->field == m->field && ir_expr_equal(expr->a, m->whole);
    m->own += is_own;
    m->others += ir_expr_equal(expr, m->whole) || expr->kind == EXPR_CALL;
    return !is_own;
}

/* Reads `declare t; t.a = f(s.a); t.b = g(s.b); s = t`, and returns its last statement. */
static ir_stmt *record_update(const loop_view *l, const ir_stmt *declaration)
{
    const ir_var *t = declaration->var;
    if (declaration->kind != STMT_DECLARE || declaration->value || t->type->is_union) return NULL;
    ir_stmt *last = declaration->next;
    FOR_EACH(field, t->type->fields) {
        if (!last || last->kind != STMT_ASSIGN || last->target->field != field ||
            last->target->a->var != t || expr_mentions(last->value, t))
            return NULL;
        last = last->next;
    }
    if (last == declaration->next || !last || last->kind != STMT_ASSIGN || last->value->var != t ||
        !root_var(last->target) || !declaration_in_prologue(l, root_var(last->target)))
        return NULL;
    for (ir_stmt *part = declaration->next; part != last; part = part->next) {
        member_search m = {last->target, .field = part->target->field};
        ir_walk_expr(part->value, &(ir_visitor){NULL, count_member, &m});
        if (!m.own || m.others) return NULL;
    }
    if (takes_address(l->kernel->function->body, root_var(last->target))) return NULL;
    for (ir_stmt *later = last->next; later; later = later->next)
        if (stmt_mentions(later, t)) return NULL;
    return last;
}

/* Each member is then updated by itself. */
static void split_record_stores(const loop_view *l, ir_block *block)
{
    FOR_STATEMENTS(stmt, *block) {
        split_record_stores(l, &stmt->body);
        split_record_stores(l, &stmt->other);
        ir_stmt *last = record_update(l, stmt);
        if (!last) continue;
        for (ir_stmt *part = stmt->next; part != last; part = part->next)
            part->target->a = ir_copy_expr(l->unit, last->target);
        overwrite_stmt(last, ir_new_stmt(l->unit, STMT_BLOCK, last->place));
    }
}

/* ---- Where an access lies ---- */

static ir_expr *address_of(ir_unit *unit, ir_expr *lvalue)
{
    return lvalue->kind == EXPR_DEREF ? lvalue->a : ir_address(unit, lvalue);
}

static ir_expr *product(ir_unit *unit, ir_expr *a, ir_expr *b)
{
    if (!a || !b) return a ? a : b;
    if (a->kind == EXPR_CONSTANT && b->kind == EXPR_CONSTANT)
        return ir_integer(unit, &ir_i64, a->integer * b->integer);
    return ir_binary(unit, OP_MULTIPLY, a, b);
}

/* `first` is the subscript that is applied to the base. */
static ir_expr *length_of(searcher *s, const ir_expr *base, const ir_expr *first)
{
    ir_unit *unit = s->unit;
    if (base->kind == EXPR_ADDRESS && base->a->type->kind == TYPE_ARRAY && base->a->type->count)
        return ir_integer(unit, &ir_i64, base->a->type->count);
    ir_expr *count = NULL;
    if (base->kind == EXPR_VAR && var_has(base->var, "variable"))
        FOR_EACH(extent, base->var->extents)
            count = product(unit, count, ir_copy_expr(unit, *extent));
    if (count || !first->extent) return count;
    count = steady_value(&s->uses, first->extent);
    ir_expr *stride = first->stride ? steady_value(&s->uses, first->stride) : NULL;
    return count && (stride || !first->stride) ? product(unit, count, stride) : NULL;
}

/* The node that holds the steady part of an access's address, or NULL. */
static ir_expr *find_base(searcher *s, ir_expr *lvalue, update_group *place)
{
    ir_expr *pointer = address_of(s->unit, lvalue);
    const ir_expr *first = NULL;
    while (!(place->base = steady_value(&s->uses, pointer)) && pointer->kind == EXPR_OFFSET) {
        first = pointer;
        pointer = pointer->a;
    }
    place->count = place->base && first ? length_of(s, place->base, first) : NULL;
    if (first && !place->count) place->base = NULL;
    return place->base ? pointer : NULL;
}

/* The local of the prologue that an address lies in, or NULL. */
static const ir_var *local_at(const ir_expr *address)
{
    while (address->kind == EXPR_OFFSET) address = address->a;
    const ir_var *var = address->kind == EXPR_ADDRESS ? root_var(address->a) : NULL;
    return var && var->storage == VAR_LOCAL ? var : NULL;
}

static bool may_be_reduced(const searcher *s, const memory_use *use, const update_group *place)
{
    const loop_view *l = s->l;
    const ir_var *local = local_at(place->base);
    if (local) return declaration_in_prologue(l, local) && !is_promised_private(l, local);
    FOR_EACH(r, use->where.regions)
        if (!r->object->host ||
            (r->object->host->array && r->object->host->array->parameter->reduction))
            return false;
    if (use->section)
        return !place->count || (place->count->kind == EXPR_CONSTANT &&
                                 place->count->integer <= MOST_SHARED_ELEMENTS);
    return would_fault(s->unit, place->base) &&
           (depends_on_thread(l, place->base) || (loop_has(l, "unproven") && !place->count));
}

/* ---- Groups ---- */

static bool is_critical(const ir_stmt *section)
{
    return section && ir_attribute_of(section->attributes, "critical");
}

/* A local is private to the item, unless it carries a value from the prologue. */
static bool is_shared(searcher *s, const memory_use *use)
{
    FOR_EACH(r, use->where.regions) {
        const ir_var *var = r->object->frame == s->uses.root ? r->object->var : NULL;
        if (var && declaration_in_prologue(s->l, var) && !is_promised_private(s->l, var))
            return true;
    }
    return uses_host_memory(use);
}

static bool is_same_place(const update_group *group, const update_group *place,
                          const memory_use *use)
{
    const memory_use *first = group->members.items[0];
    if (first->lvalue->type != use->lvalue->type || !first->section != !use->section) return false;
    if (!place->base)
        return !group->base && first->section == use->section &&
               ir_expr_equal(first->lvalue, use->lvalue);
    return ir_expr_equal(group->base, place->base) && ir_expr_equal(group->count, place->count);
}

static bool is_ever_written(searcher *s, const memory_use *use)
{
    FOR_EACH(r, use->where.regions)
        if (uses_of(&s->uses.all, r->object) & USE_WRITE) return true;
    return false;
}

static void add_to_group(searcher *s, memory_use *use)
{
    if (!use->lvalue || !ir_is_arithmetic(use->lvalue->type) || !is_ever_written(s, use) ||
        !is_shared(s, use))
        return;
    update_group place = {0}, *group = NULL;
    if (find_base(s, use->lvalue, &place) && !may_be_reduced(s, use, &place))
        place = (update_group){0};
    if (!place.base && !(use->section && uses_host_memory(use))) return;
    FOR_EACH(known, s->groups)
        if (is_same_place(*known, &place, use)) group = *known;
    if (!group)
        LIST_PUSH(s->unit->memory, s->groups,
                  group = arena_copy(s->unit->memory, &place, sizeof place));
    LIST_PUSH(s->unit->memory, group->members, use);
    s->group_of[use - s->uses.list.items] = group;
}

/* Makes the group's accesses go through a pointer. Returns each node's old contents. */
typedef struct {
    ir_expr *node, was;
} edit;
typedef LIST(edit) edits;

static edits redirect(searcher *s, const update_group *group, ir_var *pointer)
{
    ir_unit *unit = s->unit;
    edits made = {0};
    FOR_EACH(use, group->members) {
        ir_expr *node = (*use)->lvalue;
        if (group->count) node = find_base(s, node, &(update_group){0});
        LIST_PUSH(unit->memory, made, (edit){node, *node});
    }
    FOR_EACH(each, made) {
        ir_expr *use = ir_use(unit, pointer);
        use->place = each->was.place;
        *each->node = *(group->count ? use : ir_deref(unit, use));
    }
    return made;
}

static ir_var *pointer_for(const searcher *s, const update_group *group)
{
    const memory_use *use = group->members.items[0];
    const object *first = use->where.regions.count ? use->where.regions.items[0].object : NULL;
    const ir_var *named = !first ? NULL : first->host ? host_origin(first->host) : first->var;
    ir_var *pointer = ir_new_var(s->unit, named ? named->name : "a variable",
                                 ir_pointer_type(s->unit, use->lvalue->type), use->stmt->place);
    if (group->count) LIST_PUSH(s->unit->memory, pointer->extents, group->count);
    return pointer;
}

/* Another order would give other bits, and nothing in the program allows one. */
static bool must_keep_order(const loop_view *l, const update_group *group)
{
    const memory_use *use = group->members.items[0];
    const char *unproven = ir_attribute_text(l->kernel->attributes, "unproven");
    return unproven && strcmp(unproven, LOOP_CONCURRENT) != 0 && !use->section &&
           use->lvalue->type->kind == TYPE_FLOAT &&
           (group->kind == REDUCE_SUM || group->kind == REDUCE_PRODUCT);
}

static void try_group(searcher *s, update_group *group)
{
    bool is_written = false;
    FOR_EACH(use, group->members) is_written |= (*use)->is_written;
    if (!is_written) return;
    ir_var *pointer = pointer_for(s, group);
    const edits made = redirect(s, group, pointer);
    ir_stmt launch = *s->l->launch;
    launch.next = NULL;
    const ir_block scope =
        group->base ? (ir_block){&launch, &launch} : group->members.items[0]->section->body;
    group->kind = read_updates(s->unit, scope, pointer, REDUCE_NONE).kind;
    FOR_EACH(each, made) *each->node = each->was;
    if (must_keep_order(s->l, group)) group->kind = REDUCE_NONE;
}

/* ---- Whether anything else needs the running value ---- */

static ir_reduction kind_of(const searcher *s, const memory_use *use)
{
    const update_group *group = s->group_of[use - s->uses.list.items];
    return group ? group->kind : REDUCE_NONE;
}

/* The one statement that makes a whole update, given its store; or NULL. */
static ir_stmt *update_around(const update_group *group, const memory_use *store)
{
    ir_stmt *found = NULL;
    FOR_EACH(use, group->members) {
        ir_stmt *stmt = (*use)->stmt;
        const bool guards =
            stmt->kind == STMT_IF && !stmt->other.first && only_stmt(stmt->body) == store->stmt;
        if (!(*use)->is_written && (guards || (!found && stmt == store->stmt))) found = stmt;
    }
    return found;
}

static bool find_host_code(ir_stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_PRINT ||
                      (stmt->kind == STMT_CALL && is_host_call(stmt->value)) ||
                      ir_attribute_of(stmt->attributes, "ordered");
    return true;
}

/* Whether it writes shared memory only in updates, and reads nothing that a section changes. */
static bool only_updates(searcher *s, ir_stmt *section)
{
    bool has_more = false;
    ir_walk_stmt(section, &(ir_visitor){find_host_code, NULL, &has_more});
    FOR_EACH(use, s->uses.list) {
        if (use->section != section) continue;
        const update_group *group = s->group_of[use - s->uses.list.items];
        if (kind_of(s, use)) {
            has_more |= !group->base && use->is_written && !update_around(group, use);
        } else if (uses_host_memory(use)) {
            FOR_EACH(other, s->uses.list)
                has_more |= other->section && other->is_written && uses_may_meet(use, other);
        }
    }
    return !has_more;
}

static bool stands(searcher *s, const update_group *group)
{
    FOR_EACH(member, group->members) {
        if (is_critical((*member)->section) && !only_updates(s, (*member)->section)) return false;
        FOR_EACH(other, s->uses.list)
            if (kind_of(s, other) != group->kind && (group->base || other->section) &&
                uses_may_meet(*member, other))
                return false;
    }
    return true;
}

static void drop_failures(searcher *s)
{
    for (bool again = true; again;) {
        again = false;
        FOR_EACH(group, s->groups) {
            if (!(*group)->kind || stands(s, *group)) continue;
            (*group)->kind = REDUCE_NONE;
            again = true;
        }
    }
}

/* ---- The result ---- */

static void declare_reduction(searcher *s, const update_group *group, ir_var *pointer)
{
    ir_unit *unit = s->unit;
    const ir_var *local = local_at(group->base);
    const bool is_guarded = group->members.items[0]->section;
    pointer->reduction = group->kind;
    ir_set_text(unit, &pointer->attributes, "by_hand",
                local        ? BY_HAND_LOCAL
                : is_guarded ? BY_HAND_SHARED
                             : BY_HAND_OWN);
    write_stmt(s->l->before,
               ir_declare(unit, pointer, ir_convert(unit, group->base, pointer->type)));
    if (local) spare_agreement(s->l, local);
    if (!local && !is_guarded && loop_has(s->l, "shares"))
        ir_set_integer(unit, &s->l->kernel->attributes, "leaves_own", 1);
}

static void make_atomic(ir_unit *unit, const update_group *group)
{
    stmt_list updates = {0};
    FOR_EACH(use, group->members)
        if ((*use)->is_written && is_critical((*use)->section))
            LIST_PUSH(unit->memory, updates, update_around(group, *use));
    FOR_EACH(update, updates) {
        ir_stmt *was;
        const stmt_writer w = write_over(unit, *update, &was);
        write_stmt(w, was);
        ir_set_text(unit, &(*update)->attributes, "atomic", "update");
    }
}

static void rewrite(searcher *s)
{
    ir_unit *unit = s->unit;
    stmt_list dissolved = {0};
    FOR_EACH(use, s->uses.list) {
        const update_group *group = s->group_of[use - s->uses.list.items];
        const ir_stmt *last = dissolved.count ? dissolved.items[dissolved.count - 1] : NULL;
        if (!use->section || use->section == last) continue;
        if (is_critical(use->section) ? only_updates(s, use->section)
                                      : kind_of(s, use) && group->base)
            LIST_PUSH(unit->memory, dissolved, use->section);
    }
    FOR_EACH(group, s->groups) {
        if (!(*group)->kind || !(*group)->base) continue;
        ir_var *pointer = pointer_for(s, *group);
        redirect(s, *group, pointer);
        declare_reduction(s, *group, pointer);
    }
    FOR_EACH(group, s->groups)
        if ((*group)->kind && !(*group)->base) make_atomic(unit, *group);
    FOR_EACH(section, dissolved) (*section)->attributes = NULL;
}

void reduce_by_hand(loop_view *l)
{
    split_record_stores(l, &l->launch->body);
    searcher s = {l, l->unit, .uses = find_uses(l)};
    s.group_of = ARENA_ARRAY(l->unit->memory, update_group *, s.uses.list.count + 1);
    FOR_EACH(use, s.uses.list) add_to_group(&s, use);
    FOR_EACH(group, s.groups) try_group(&s, *group);
    drop_failures(&s);
    rewrite(&s);
    forget_uses(&s.uses);
}
