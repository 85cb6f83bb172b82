/* Has the prologue load a pointer such as buffers[step % 2], which is the same in all items. The
 * kernel then has one array with a known footprint, where it would have had a pool of them. */
#include "passes/loops/uses.h"

static bool stores_pointers(const launch_uses *uses)
{
    FOR_EACH(r, uses->all.regions) {
        const host_object *host = r->object->host;
        if (host && r->uses & USE_WRITE && host->element && ir_holds_pointers(host->element))
            return true;
    }
    return false;
}

/* follow-pointers does the same for constant subscripts. */
static bool has_subscript(const ir_expr *lvalue)
{
    while (lvalue->kind == EXPR_MEMBER) lvalue = lvalue->a;
    return lvalue->kind == EXPR_DEREF && lvalue->a->kind == EXPR_OFFSET &&
           lvalue->a->b->kind != EXPR_CONSTANT;
}

static bool find_thread_number(ir_expr *expr, void *found)
{
    *(bool *)found |= expr->var && var_has(expr->var, "thread_number");
    return true;
}

/* That would hide it from refuse-host-code. */
static bool uses_thread_number(ir_expr *expr)
{
    bool found = false;
    ir_walk_expr(expr, &(ir_visitor){NULL, find_thread_number, &found});
    return found;
}

typedef struct {
    ir_expr *load;
    ir_var *pointer;
} hoisted;

typedef struct {
    launch_uses uses;
    LIST(hoisted) done;
} hoister;

/* One that cannot be loaded is null, since then no item loads it. */
static ir_var *hoist(hoister *h, const memory_use *use, ir_expr *load, ir_expr *faults)
{
    loop_view *l = h->uses.l;
    ir_unit *unit = l->unit;
    FOR_EACH(each, h->done)
        if (ir_expr_equal(each->load, load)) return each->pointer;
    const ir_var *holder = host_origin(use->where.regions.items[0].object->host);
    ir_var *pointer = write_let(l->before, arena_format(unit->memory, "%s[]", holder->name),
                                ir_select(unit, faults, ir_integer(unit, load->type, 0), load));
    LIST_PUSH(unit->memory, h->done, (hoisted){load, pointer});
    return pointer;
}

void hoist_pointers(loop_view *l)
{
    hoister h = {.uses = find_uses(l)};
    const bool may_hoist = !stores_pointers(&h.uses);
    FOR_EACH(use, h.uses.list) {
        if (!may_hoist || !use->lvalue || use->lvalue->type->kind != TYPE_POINTER ||
            !has_subscript(use->lvalue) || use->where.regions.count != 1 || !uses_host_memory(use))
            continue;
        ir_expr *load = steady_value(&h.uses, use->lvalue);
        ir_expr *faults = load ? would_fault(l->unit, load) : NULL;
        if (faults && !uses_thread_number(load))
            *use->lvalue = *ir_use(l->unit, hoist(&h, use, load, faults));
    }
    forget_uses(&h.uses);
}
