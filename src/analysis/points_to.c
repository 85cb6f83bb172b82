/* The points-to analysis. One evaluator does both jobs: run until nothing changes, it finds the
 * pointers in each object; run again on a piece of the kernel, it collects what that piece uses. */
#include "analysis/points_to.h"

#include <stb_ds.h>

#include "analysis/host_objects.h"
#include "analysis/objects.h"
#include "analysis/offsets.h"

static pointer_slots evaluate(frame *f, ir_expr *expr);
static void visit_block(frame *f, ir_block block);

/* ---- Expressions ---- */

static pointer_slots place_of_object(points *p, object *o)
{
    pointer_slots places = {0};
    add_slot(p, &places, (pointer_slot){.to = {.object = o, .in_array = o->array}});
    return places;
}

static pointer_slots moved(pointer_slots places, offsets by, bool in_array)
{
    FOR_EACH(place, places) {
        target *t = &place->to;
        if (t->object->array) continue;
        t->in_array |= in_array;
        t->at = add_offsets(t->at, by);
        if (!clip_offsets(&t->at, 0, t->object->bytes))
            t->at = spread_offsets(one_offset(0), 1, t->object->bytes);
    }
    return places;
}

static pointer_slots locate(frame *f, ir_expr *lvalue)
{
    if (lvalue->kind == EXPR_VAR) return place_of_object(f->points, object_of(f, lvalue->var));
    if (lvalue->kind == EXPR_MEMBER)
        return moved(locate(f, lvalue->a), one_offset(lvalue->field->offset), false);
    /* A constant subscript picks one element, where a pointer into an array stands for them all. */
    ir_expr *pointer = lvalue->a;
    if (pointer->kind == EXPR_OFFSET && pointer->a->kind == EXPR_ADDRESS && !pointer->stride &&
        pointer->b->kind == EXPR_CONSTANT && pointer->b->integer >= 0 &&
        pointer->b->integer < pointer->a->a->type->count)
        return moved(locate(f, pointer->a->a),
                     one_offset(pointer->b->integer * lvalue->type->bytes), true);
    return evaluate(f, pointer);
}

static pointer_slots address(frame *f, ir_expr *lvalue)
{
    const ir_type *type = lvalue->type;
    if (type->kind != TYPE_ARRAY) return locate(f, lvalue);
    const int64_t bytes = type->bytes > 0 ? type->bytes : UNBOUNDED;
    return moved(locate(f, lvalue), spread_offsets(one_offset(0), type->element->bytes, bytes),
                 true);
}

/* A pointer into an array stays in it. Any other may reach all of its object. */
static pointer_slots stepped(pointer_slots places, int64_t stride)
{
    FOR_EACH(place, places) {
        target *t = &place->to;
        const bool stays = t->in_array && t->at.step && stride % t->at.step == 0;
        if (!stays && !t->object->array) t->at = spread_offsets(t->at, stride, t->object->bytes);
    }
    return places;
}

static void set_variable(frame *f, ir_var *var, pointer_slots value)
{
    store_slots(f->points, place_of_object(f->points, object_of(f, var)), -1, value, var->place);
}

static frame *solve_call(frame *f, ir_expr *expr)
{
    points *p = f->points;
    const int count = expr->arguments.count;
    pointer_slots *arguments = ARENA_ARRAY(p->memory, pointer_slots, count);
    size_t signature = 0;
    for (int k = 0; k < count; k++) {
        arguments[k] = evaluate(f, expr->arguments.items[k]);
        signature += signature_of(k, arguments[k]);
    }
    frame *callee = frame_with(p, expr->function, signature);
    bind_call(f, expr, callee);
    for (int k = 0; k < count; k++)
        set_variable(callee, callee->function->parameters.items[k], arguments[k]);
    if (callee->round != p->round) {
        callee->round = p->round;
        visit_block(callee, callee->function->body);
    }
    return callee;
}

static frame *note_call(frame *f, ir_expr *expr)
{
    points *p = f->points;
    FOR_EACH(argument, expr->arguments) evaluate(f, *argument);
    frame *callee = frame_of_call(f, expr);
    const effects *summary = effects_of_frame(callee);
    FOR_EACH(r, summary->regions) add_region(p, *r);
    p->sink->prints |= summary->prints;
    p->sink->asserts |= summary->asserts;
    p->sink->reduces |= summary->reduces;
    return callee;
}

/* Returns a list that the caller may change. */
static pointer_slots evaluate(frame *f, ir_expr *expr)
{
    pointer_slots value = {0};
    if (!expr) return value;
    switch (expr->kind) {
    case EXPR_VAR:
    case EXPR_DEREF:
    case EXPR_MEMBER: return load_typed(f->points, locate(f, expr), expr->type);
    case EXPR_CONSTANT: return null_pointers(f->points, expr->type, false);
    case EXPR_ADDRESS: return address(f, expr->a);
    case EXPR_CONVERT: return evaluate(f, expr->a);
    case EXPR_CALL:
        add_slots(f->points, &value, (f->points->sink ? note_call : solve_call)(f, expr)->result);
        return value;
    case EXPR_OFFSET:
        evaluate(f, expr->b);
        evaluate(f, expr->stride);
        value = evaluate(f, expr->a);
        return is_integer_constant(expr->b, 0) ? value : stepped(value, expr->type->element->bytes);
    case EXPR_SELECT:
        evaluate(f, expr->a);
        value = evaluate(f, expr->b);
        add_slots(f->points, &value, evaluate(f, expr->c));
        return value;
    default:
        evaluate(f, expr->a);
        evaluate(f, expr->b);
        FOR_EACH(argument, expr->arguments) evaluate(f, *argument);
        return value;
    }
}

/* ---- Statements ---- */

int64_t bytes_moved(const ir_stmt *stmt)
{
    const ir_expr *count = stmt->arguments.items[2];
    const bool is_known = count->kind == EXPR_CONSTANT && count->integer >= 0;
    return is_known && count->integer < UNBOUNDED ? count->integer : -1;
}

static void note_effects(frame *f, const ir_stmt *stmt)
{
    points *p = f->points;
    p->sink->prints |= stmt->kind == STMT_PRINT;
    p->sink->asserts |= stmt->kind == STMT_ASSERT;
    if (stmt->kind != STMT_REDUCE) return;
    ir_var *var = stmt->accumulator->var;
    if (var->reduction)
        p->sink->reduces = true;
    else
        use_places(p, place_of_object(p, object_of(p->root, var)), -1, USE_REDUCE);
}

static void visit_stmt(frame *f, ir_stmt *stmt)
{
    points *p = f->points;
    if (p->sink) note_effects(f, stmt);
    pointer_slots operands[2] = {0};
    for (int k = 0; k < stmt->arguments.count; k++) {
        const pointer_slots value = evaluate(f, stmt->arguments.items[k]);
        if (k < 2) operands[k] = value;
    }
    const pointer_slots value = evaluate(f, stmt->value);
    if (stmt->target)
        store_slots(p, locate(f, stmt->target), stmt->target->type->bytes, value, stmt->place);
    switch (stmt->kind) {
    case STMT_DECLARE:
        evaluate(f, stmt->var->length);
        if (stmt->value) set_variable(f, stmt->var, value);
        if (stmt->zeroed) set_variable(f, stmt->var, null_pointers(p, stmt->var->type, true));
        break;
    case STMT_ITEMS: set_variable(f, stmt->var, value); break;
    case STMT_RETURN:
        FOR_EACH(slot, value) p->changed |= add_slot(p, &f->result, *slot);
        break;
    case STMT_ATOMIC:
        use_places(p, operands[0], stmt->arguments.items[1]->type->bytes,
                   USE_READ | USE_WRITE | USE_ATOMIC);
        break;
    case STMT_COPY:
        store_slots(p, operands[0], bytes_moved(stmt),
                    load_elements(p, operands[1], stmt->arguments.items[1]->type->element,
                                  bytes_moved(stmt)),
                    stmt->place);
        break;
    case STMT_FILL:
        store_slots(p, operands[0], bytes_moved(stmt),
                    null_pointers(p, stmt->arguments.items[0]->type, true), stmt->place);
        break;
    default: break;
    }
    visit_block(f, stmt->body);
    visit_block(f, stmt->other);
}

static void visit_block(frame *f, ir_block block)
{
    FOR_STATEMENTS(stmt, block) visit_stmt(f, stmt);
}

static points *solve(ir_kernel *kernel, bool sees_host)
{
    arena *memory = arena_create();
    points *p = arena_copy(memory, &(points){.memory = memory, .kernel = kernel}, sizeof *p);
    p->root =
        arena_copy(memory, &(frame){.points = p, .function = kernel->function}, sizeof(frame));
    if (sees_host) host_objects_begin(p);
    FOR_EACH(array, kernel->arrays) {
        const pointer_slots value = place_of_object(p, object_of_array(p, array));
        value.items[0].at = one_offset(array->offset - array->parameter->offset);
        set_variable(p->root, array->parameter, value);
    }
    do {
        p->changed = false;
        p->round++;
        visit_block(p->root, kernel->function->body);
    } while (p->changed);
    return p;
}

points *points_solve(ir_kernel *kernel)
{
    return solve(kernel, false);
}

points *points_solve_host(ir_kernel *kernel)
{
    return solve(kernel, true);
}

void points_destroy(points *p)
{
    hmfree(p->table);
    arena_destroy(p->memory);
}

/* ---- Questions ---- */

/* Uses go into `found` until the question is closed. Questions nest, for the summaries of calls. */
static effects *open_question(points *p, effects *found)
{
    effects *outer = p->sink;
    *found = (effects){.serial = ++p->serial};
    p->sink = found;
    return outer;
}

static effects close_question(points *p, effects *outer)
{
    const effects found = *p->sink;
    p->sink = outer;
    return found;
}

effects effects_of_block(frame *f, ir_block block)
{
    effects found, *outer = open_question(f->points, &found);
    visit_block(f, block);
    return close_question(f->points, outer);
}

effects effects_of_stmt(frame *f, ir_stmt *stmt)
{
    effects found, *outer = open_question(f->points, &found);
    visit_stmt(f, stmt);
    return close_question(f->points, outer);
}

effects effects_of_expr(frame *f, ir_expr *expr)
{
    effects found, *outer = open_question(f->points, &found);
    evaluate(f, expr);
    return close_question(f->points, outer);
}

static effects effects_at(frame *f, pointer_slots (*find)(frame *, ir_expr *), ir_expr *expr,
                          int64_t bytes, unsigned uses)
{
    effects found, *outer = open_question(f->points, &found);
    const pointer_slots places = find(f, expr);
    open_question(f->points, &found);
    use_places(f->points, places, bytes, uses);
    return close_question(f->points, outer);
}

effects effects_through(frame *f, ir_expr *pointer, int64_t bytes, unsigned uses)
{
    return effects_at(f, evaluate, pointer, bytes, uses);
}

effects effects_on(frame *f, ir_expr *lvalue, unsigned uses)
{
    return effects_at(f, locate, lvalue, lvalue->type->bytes, uses);
}

static pointer_slots ask(frame *f, pointer_slots (*find)(frame *, ir_expr *), ir_expr *expr)
{
    effects found, *outer = open_question(f->points, &found);
    const pointer_slots answer = find(f, expr);
    close_question(f->points, outer);
    return answer;
}

pointer_slots targets_of(frame *f, ir_expr *pointer)
{
    return ask(f, evaluate, pointer);
}

pointer_slots places_of(frame *f, ir_expr *lvalue)
{
    return ask(f, locate, lvalue);
}

pointer_slots pointers_in(frame *f, ir_expr *lvalue)
{
    return load_elements(f->points, places_of(f, lvalue), lvalue->type, lvalue->type->bytes);
}

const effects *effects_of_frame(frame *f)
{
    if (f->summary) return f->summary;
    effects all = effects_of_block(f, f->function->body);
    int kept = 0;
    FOR_EACH(r, all.regions)
        if (r->object->frame != f) all.regions.items[kept++] = *r;
    all.regions.count = kept;
    return f->summary = arena_copy(f->points->memory, &all, sizeof all);
}

unsigned uses_of(const effects *e, const object *o)
{
    unsigned uses = 0;
    FOR_EACH(r, e->regions)
        if (r->object == o) uses |= r->uses;
    return uses;
}

bool belongs_to_group(const object *o)
{
    return o->frame && o->frame == o->frame->points->root &&
           (o->var->is_group || o->var->storage == VAR_PARAMETER);
}
