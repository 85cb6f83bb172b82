/* An array of a thread's own, or memory behind its own pointer, that the loop both writes and reads
 * is taken for scratch. It becomes a local of the prologue, which privatise gives to each item, and
 * each launch proves that right: see analysis/scratch.h. If it outlives the loop, the last item
 * starts from the thread's array, and leaves its own there. */
#include <stb_ds.h>

#include "passes/loops/own_pointers.h"
#include "passes/thread_parameter.h"

typedef struct {
    loop_view *l;
    frame *root;
    const object *object;
    ir_var *var;     /* the capture, or the global */
    ir_var *pointer; /* takes its place */
    struct {
        ir_function *key, *value;
    } *clones;
} scratch;

/* Where no directive speaks, a variable is an ordinary array, on which the iterations must differ.
 */
static ir_var *own_array(const loop_view *l, const host_object *host)
{
    if (!host || host->kind == HOST_STORED || !is_own_object(host)) return NULL;
    ir_var *var = (ir_var *)host_origin(host);
    if (loop_has(l, "unproven") || ir_holds_pointers(host->element)) return NULL;
    if (var->storage == VAR_GLOBAL) return var->type->count ? var : NULL;
    return var_has(var, "variable") && var->extents.count && !var->reduction ? var : NULL;
}

static ir_var *new_array(ir_unit *unit, const ir_var *var)
{
    ir_var *array = ir_new_var(unit, var->name, var->type, var->place);
    ir_set_text(unit, &array->attributes, "scratch", var->name);
    if (var->storage == VAR_GLOBAL) return array;
    int64_t count = 1;
    FOR_EACH(extent, var->extents) {
        ir_expr *factor = ir_copy_expr(unit, *extent);
        count = factor->kind == EXPR_CONSTANT ? count * factor->integer : 0;
        array->length =
            array->length ? ir_binary(unit, OP_MULTIPLY, array->length, factor) : factor;
    }
    if (count > 0) array->length = NULL;
    array->type = ir_array_type(unit, var->type->element, count > 0 ? count : 0);
    return array;
}

/* ---- Its uses ---- */

static bool redirect(ir_expr *expr, void *context)
{
    scratch *s = context;
    ir_unit *unit = s->l->unit;
    if (expr->kind == EXPR_CALL && expr->function->linkage != LINKAGE_EXTERNAL) {
        ir_function *clone = hmget(s->clones, expr->function);
        if (!clone) {
            clone = ir_copy_function(unit, expr->function);
            hmput(s->clones, expr->function, clone);
            ir_walk_block(clone->body, &(ir_visitor){NULL, redirect, s});
        }
        expr->function = clone;
    }
    if (expr->kind != EXPR_ADDRESS || expr->a->kind != EXPR_VAR ||
        expr->a->var->storage != VAR_GLOBAL || object_of(s->root, expr->a->var) != s->object)
        return true;
    *expr = *ir_convert(unit, ir_use(unit, s->pointer), expr->type);
    return false;
}

/* Helpers may name a global, so the loop gets its own copies of them, which take a pointer. */
static void replace_global(scratch *s, ir_var *array)
{
    ir_unit *unit = s->l->unit;
    ir_expr *address = ir_address(unit, ir_use(unit, array));
    s->pointer = ir_new_var(unit, array->name, address->type, array->place);
    ir_walk_block(*item_body(s->l), &(ir_visitor){NULL, redirect, s});
    hmfree(s->clones);
    thread_parameter(unit, s->l->kernel->function, s->pointer);
    substitute_var(unit, *item_body(s->l), s->pointer, address);
}

/* ---- What it leaves ---- */

static ir_expr *elements_of(ir_unit *unit, const ir_var *array)
{
    return array->length ? ir_copy_expr(unit, array->length)
                         : ir_integer(unit, &ir_i64, array->type->count);
}

static ir_block move_in_last_item(const loop_view *l, ir_expr *to, ir_expr *from, ir_expr *bytes)
{
    ir_block block = {0};
    const stmt_writer w = write_handover((stmt_writer){l->unit, &block, l->launch->place});
    const stmt_writer inner = around_scratch(w, is_last_iteration(l));
    ir_set_integer(l->unit, &w.block->last->attributes, "in_last_item", 1);
    write_move(inner, to, from, bytes);
    ir_set_integer(l->unit, &inner.block->last->attributes, "uncontested", 1);
    return block;
}

/* It travels in memory of the launcher's, since no device can reach a thread's own storage. */
static void keep(loop_view *l, ir_var *array, const ir_expr *original)
{
    ir_unit *unit = l->unit;
    /* A program may run one iteration for each thread, so that each sets up its own state. */
    write_decline(l,
                  ir_binary(unit, OP_EQUAL, iteration_count(l),
                            ir_external(unit, "weft_abi_loop_threads", &ir_i64, true, IR_NONE)),
                  arena_format(unit->memory,
                               "it has an iteration for each thread, so it may be setting "
                               "up each thread's '%s'",
                               array->name));
    ir_var *copy = allocate_array(l, array->name, array->type->element, elements_of(unit, array));
    ir_var *old = allocate_array(l, array->name, array->type->element, elements_of(unit, array));
    LIST_PUSH(unit->memory, copy->extents, elements_of(unit, array));
    write_move(write_unagreed(l->before), ir_use(unit, old), ir_copy_expr(unit, original),
               bytes_of_var(unit, array));
    write_move(l->before, ir_use(unit, copy), ir_use(unit, old), bytes_of_var(unit, array));
    const ir_type *element = array->type->element;
    write_support(
        write_unagreed(l->after), "weft_abi_loop_store_changes",
        IR_LIST(ir_copy_expr(unit, original), ir_use(unit, old), ir_use(unit, copy),
                bytes_of_var(unit, array),
                ir_integer(unit, &ir_i64, ir_is_arithmetic(element) ? element->bytes : 1)));

    const ir_block start = move_in_last_item(l, ir_address(unit, ir_use(unit, array)),
                                             ir_use(unit, copy), bytes_of_var(unit, array));
    const ir_block end = move_in_last_item(
        l, ir_use(unit, copy), ir_address(unit, ir_use(unit, array)), bytes_of_var(unit, array));
    prepend_stmt(item_body(l), start.first);
    add_to_item_end(l, end);
    ir_set_integer(unit, &array->attributes, "kept", 1);
    ir_set_integer(unit, &l->kernel->attributes, "leaves_own", 1);
    write_apart(l, ir_copy_expr(unit, original), bytes_of_var(unit, array), array->name);
}

static void make_scratch(scratch *s)
{
    ir_unit *unit = s->l->unit;
    ir_var *array = new_array(unit, s->var);
    if (s->var->storage == VAR_GLOBAL)
        replace_global(s, array);
    else
        substitute_var(unit, *item_body(s->l), s->var, ir_address(unit, ir_use(unit, array)));
    write_stmt(s->l->before, ir_declare(unit, array, NULL));
    ir_set_integer(unit, &s->l->kernel->attributes, "reads_own", 1); /* if the proof fails */
    ir_expr *use = ir_use(unit, s->var);
    if (!var_has(s->var, "dead"))
        keep(s->l, array, s->var->storage == VAR_GLOBAL ? ir_address(unit, use) : use);
}

/* Without a length, it takes the rest of its allocation. */
static void make_scratch_behind(loop_view *l, const own_pointer *pointer)
{
    ir_unit *unit = l->unit;
    const host_object *host = pointer->object->host;
    const char *name = host_origin(host)->name;
    const ir_type *element = pointer->length ? pointer->start->type->element : host->element;
    ir_var *length = write_let(l->before, "length", ir_integer(unit, &ir_i64, 0));
    ir_expr *room = ir_binary(unit, OP_DIVIDE,
                              ir_external(unit, "weft_abi_loop_room", &ir_i64, true,
                                          IR_LIST(ir_copy_expr(unit, pointer->start))),
                              ir_integer(unit, &ir_i64, element->bytes));
    write_set(write_if(write_unagreed(l->before),
                       ir_unary(unit, OP_NOT, would_fault(unit, pointer->start))),
              ir_use(unit, length),
              pointer->length ? ir_builtin_of(unit, OP_MIN, pointer->length, room) : room);
    write_decline(
        l, ir_binary(unit, OP_LESS_EQUAL, ir_use(unit, length), ir_integer(unit, &ir_i64, 0)),
        arena_format(unit->memory, "the length of each thread's '%s' is not known", name));
    ir_var *array = write_unset(l->before, name, ir_array_type(unit, element, 0));
    array->length = ir_use(unit, length);
    ir_set_text(unit, &array->attributes, "scratch", name);
    ir_set_integer(unit, &l->kernel->attributes, "reads_own", 1);
    move_own_pointer(unit, pointer, ir_address(unit, ir_use(unit, array)));
    keep(l, array, pointer->start);
}

static void find_scratch_behind_pointers(loop_view *l)
{
    if (loop_has(l, "unproven") || loop_has(l, "chunked")) return;
    launch_uses uses = find_uses(l);
    const own_pointers found = find_reused_pointers(&uses);
    forget_uses(&uses);
    FOR_EACH(pointer, found) make_scratch_behind(l, pointer);
    if (found.count) view_settle(l);
}

/* What this leaves, such as an array that a pointer from the prologue leads to, privatise refuses.
 */
void find_scratch(loop_view *l)
{
    if (l->launch->kind != STMT_ITEMS) return;
    find_scratch_behind_pointers(l);
    frame *root = view_frame(l);
    const effects all = effects_of_block(root, *item_body(l));
    LIST(scratch) found = {0};
    FOR_EACH(r, all.regions) {
        ir_var *var = own_array(l, r->object->host);
        const unsigned uses = var ? uses_of(&all, r->object) : 0;
        bool is_new = uses & USE_READ && uses & USE_WRITE && !(uses & USE_ATOMIC) &&
                      (var_has(var, "dead") || !loop_has(l, "chunked"));
        FOR_EACH(known, found) is_new &= known->object != r->object;
        if (is_new) LIST_PUSH(l->unit->memory, found, (scratch){l, root, r->object, .var = var});
    }
    FOR_EACH(each, found) make_scratch(each);
}
