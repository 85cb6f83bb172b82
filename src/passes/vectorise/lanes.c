/* What cannot be done in vectors is done for each lane that is on, inside the vector code. An
 * operation takes its operands' lanes. A statement or a helper is outlined, and called with them:
 * the variables that it changes pass through memory. */
#include <stb_ds.h>

#include "passes/vectorise/state.h"

static const char too_large[] = "it is too large with its helpers inlined";

/* ---- Loops over the lanes ---- */

static ir_expr *lane_number(vectoriser *v)
{
    if (!v->lane) v->lane = ir_new_var(v->unit, "lane", &ir_u32, v->place);
    return ir_use(v->unit, v->lane);
}

ir_expr *vec_lane_of(vectoriser *v, ir_expr *vector)
{
    ir_expr *lane = ir_new_expr(v->unit, EXPR_LANE, vector->type->element, v->place);
    lane->a = vector;
    lane->b = lane_number(v);
    return lane;
}

static ir_expr *bits_of(const vectoriser *v, const value *mask)
{
    return vec_support(v, "bits", NULL, &ir_u32, IR_LIST(vec_spread(v, mask)));
}

static ir_expr *lane_bit(vectoriser *v, ir_expr *bits)
{
    ir_unit *unit = v->unit;
    ir_expr *shifted = ir_binary(unit, OP_SHIFT_RIGHT, bits, lane_number(v));
    return ir_convert(unit, ir_binary(unit, OP_BIT_AND, shifted, ir_integer(unit, &ir_u32, 1)),
                      &ir_bool);
}

ir_expr *vec_lane(vectoriser *v, const value *x)
{
    if (!x->is_varying) return vec_read(v, x);
    if (x->type == &ir_bool) return lane_bit(v, bits_of(v, x));
    return ir_convert(v->unit, vec_lane_of(v, vec_read(v, x)), x->type);
}

/* Uses up the budget, which bounds the size of the expression. */
static ir_expr *in_scalars(vectoriser *v, const ir_expr *expr, int *budget)
{
    ir_unit *unit = v->unit;
    if (expr->type->kind != TYPE_VECTOR) return ir_copy_expr(unit, expr);
    const ir_type *type = expr->type->element;
    const step *s = expr->kind == EXPR_VAR ? hmget(v->steps, expr->var) : NULL;
    const bool is_plain = type->kind == TYPE_INT && --*budget > 0;
    ir_expr *a = NULL, *b = NULL;
    if (is_plain && s && !s->is_impure && (a = in_scalars(v, s->declaration->value, budget)))
        return a;
    if (expr->kind == EXPR_VAR)
        return type == &ir_bool ? NULL : vec_lane_of(v, ir_use(unit, expr->var));
    if (!is_plain) return NULL;
    if (expr->kind == EXPR_CALL) /* only `count` has no operands */
        return expr->arguments.count ? NULL : ir_convert(unit, lane_number(v), type);
    if (expr->kind == EXPR_CONVERT || expr->kind == EXPR_BINARY) a = in_scalars(v, expr->a, budget);
    if (expr->kind == EXPR_CONVERT) return a ? ir_convert(unit, a, type) : NULL;
    if (a) b = in_scalars(v, expr->b, budget);
    return b ? ir_binary(unit, expr->op, a, b) : NULL;
}

ir_expr *vec_lane_afresh(vectoriser *v, const value *x)
{
    int budget = 64;
    return ir_convert(v->unit, in_scalars(v, x->expr, &budget), x->type);
}

ir_stmt *vec_each_lane(vectoriser *v, const value *mask, const char *reason, ir_stmt *stmt)
{
    ir_unit *unit = v->unit;
    ir_stmt *block = ir_new_stmt(unit, STMT_BLOCK, v->place);
    if (reason) ir_set_text(unit, &block->attributes, "by_lane", reason);
    stmt_writer w = {unit, &block->body, v->place};
    ir_var *lane = lane_number(v)->var;
    ir_var *on = vec_is_integer(mask, 1) ? NULL : write_let(w, "on", bits_of(v, mask));
    write_stmt(w, ir_declare(unit, lane, ir_integer(unit, &ir_u32, 0)));
    w = write_for(w, lane, vec_lane_count(v, &ir_u32), NULL);
    write_stmt(on ? write_if(w, lane_bit(v, ir_use(unit, on))) : w, stmt);
    v->lane = NULL;
    return block;
}

const value *vec_by_lane(vectoriser *v, cost c, const char *reason, ir_expr *scalar)
{
    const value *result = vec_variable(v, scalar->type, true, vec_number(v, scalar->type, 0));
    ir_expr *target = vec_lane_of(v, vec_read(v, result));
    ir_stmt *set = ir_assign(v->unit, target, ir_convert(v->unit, scalar, target->type));
    vec_update(v, c, vec_each_lane(v, v->mask, reason, set));
    return result;
}

/* ---- Starting again ---- */

void vec_give_up(vectoriser *v, const char *reason)
{
    v->reason = reason;
    v->blamed = v->place;
    longjmp(v->stop, RUN_DECLINED);
}

static bool add_need(vectoriser *v, const ir_var *var, int need, const char *reason)
{
    const int known = hmget(v->needs, var->id);
    if ((known & need) == need) return false;
    hmputs(v->needs, ((__typeof__(*v->needs)){var->id, known | need, reason, v->place}));
    return true;
}

void vec_run_again(vectoriser *v, const ir_var *var, int need, const char *reason)
{
    if (!add_need(v, var, need, reason)) vec_give_up(v, "a variable cannot be held in vectors");
    longjmp(v->stop, RUN_AGAIN);
}

void vec_note_mixed(vectoriser *v, const value *pointer)
{
    if (pointer && pointer->object) LIST_PUSH(v->memory, v->mixed, pointer->object->var);
}

void vec_unmix(vectoriser *v)
{
    const char *reason = "a pointer may point to it or elsewhere";
    bool is_news = false;
    FOR_EACH(var, v->mixed) is_news |= add_need(v, *var, NEEDS_MEMORY | NEEDS_COPY, reason);
    if (!is_news) vec_give_up(v, "a pointer may point to any of several variables");
    longjmp(v->stop, RUN_AGAIN);
}

void vec_shrink(vectoriser *v)
{
    if (v->spares_helpers) vec_give_up(v, too_large);
    v->spares_helpers = true;
    v->work = 0;
    longjmp(v->stop, RUN_AGAIN);
}

void vec_spend(vectoriser *v)
{
    enum { MOST_WORK = 200000 };
    if (++v->work > MOST_WORK) vec_shrink(v);
}

/* ---- Outlined code ---- */

/* Scalar code would pick the lane of an ordered reduction by an item that it does not know. */
static bool keep_outline(vectoriser *v, const void *key, stretch code, const char *reason)
{
    outline *made = hmget(v->outlines, key) ? NULL : outline_code(v->unit, code);
    if (!made) return false;
    const summary held = survey_function(&v->sizes, made->function);
    made->function->reduces = held.kinds & STMT_BIT(STMT_REDUCE);
    FOR_EACH(accumulator, v->kernel->accumulators)
        if (made->function->reduces && ir_is_ordered(*accumulator)) return false;
    made->reason = reason;
    hmput(v->outlines, key, made);
    return true;
}

/* A helper is outlined as `result = helper(parameters)`. */
static bool outline_helper(vectoriser *v, ir_function *helper, const char *reason)
{
    ir_unit *unit = v->unit;
    ir_expr *call = ir_call(unit, helper, IR_NONE);
    FOR_EACH(parameter, helper->parameters)
        LIST_PUSH(v->memory, call->arguments, ir_use(unit, *parameter));
    ir_var *result = hmget(v->results, helper);
    ir_stmt *stmt = ir_perform(unit, result ? ir_use(unit, result) : NULL, call);
    stmt->place = helper->place;
    return keep_outline(v, helper, (stretch){stmt, NULL}, reason);
}

void vec_decline(vectoriser *v, const char *reason)
{
    for (const site *s = v->site; s; s = s->parent)
        if (s->helper ? outline_helper(v, s->helper, reason)
                      : keep_outline(v, s->stmt, (stretch){s->stmt, s->stmt->next}, reason))
            longjmp(v->stop, RUN_AGAIN);
    vec_give_up(v, reason);
}

/* Whether a variable can stay in vectors, and be copied to memory and back around the call. */
static bool is_copied(const capture *c, const value *pointer)
{
    return !is_passed_by_value(c) && !c->is_addressed && pointer->object &&
           pointer->object->kind != OBJECT_OUTER;
}

static const value *argument_for(vectoriser *v, const capture *c, ir_var *parameter)
{
    const char *reason = "code that runs lane by lane needs its address";
    const value *pointer = vec_address_of(v, c->var);
    if (is_passed_by_value(c)) return vec_as_address(v, vec_load(v, pointer, c->var->type), reason);
    if (!is_copied(c, pointer))
        return (c->is_written || c->is_addressed ? vec_as_address : vec_as_source)(v, pointer,
                                                                                   reason);
    const value *copy = vec_declare_in_memory(
        v, ir_new_var(v->unit, parameter->name, c->var->type, v->place), NULL);
    vec_store(v, copy, vec_load(v, pointer, c->var->type));
    return copy;
}

/* Printing is as slow in scalar code, so it counts for nothing. */
static void run_outline(vectoriser *v, const outline *o)
{
    enum { NODES_AN_INSTRUCTION = 3, CALL_COST = 4, DEAREST = 1000000 };
    const int count = o->captures.count;
    ir_var *const *parameters = o->function->parameters.items;
    const value **arguments = ARENA_ARRAY(v->memory, const value *, count);
    for (int k = 0; k < count; k++)
        arguments[k] = argument_for(v, &o->captures.items[k], parameters[k]);
    ir_expr *call = ir_call(v->unit, o->function, IR_NONE);
    for (int k = 0; k < count; k++)
        LIST_PUSH(v->memory, call->arguments,
                  ir_convert(v->unit, vec_lane(v, arguments[k]), parameters[k]->type));
    const summary held = survey_function(&v->sizes, o->function);
    const float price = (float)(held.size < DEAREST ? held.size : DEAREST) / NODES_AN_INSTRUCTION;
    const cost c = {price, price + CALL_COST + (float)count};
    vec_effect(v, held.kinds & STMT_BIT(STMT_PRINT) ? (cost){0} : c,
               vec_each_lane(v, v->mask, o->reason, ir_perform(v->unit, NULL, call)));
    vec_forget_memory(v);
    for (int k = 0; k < count; k++) {
        const capture *each = &o->captures.items[k];
        const value *pointer = vec_address_of(v, each->var);
        if (each->is_written && is_copied(each, pointer))
            vec_store(v, pointer, vec_load(v, arguments[k], each->var->type));
    }
}

/* Whether it prints with no condition in the way. */
static bool is_printing(vectoriser *v, const ir_stmt *stmt)
{
    if (stmt->kind == STMT_PRINT) return true;
    if (stmt->kind != STMT_CALL && stmt->kind != STMT_BLOCK && stmt->kind != STMT_LOOP)
        return false;
    const ir_function *helper = stmt->kind == STMT_CALL ? stmt->value->function : NULL;
    if (helper && !(survey_function(&v->sizes, helper).kinds & STMT_BIT(STMT_PRINT))) return false;
    FOR_STATEMENTS(inner, helper ? helper->body : stmt->body) {
        vec_spend(v);
        if (is_printing(v, inner)) return true;
        if (inner->kind == STMT_IF &&
            (find_escape(inner->body, false) || find_escape(inner->other, false)))
            break;
    }
    return false;
}

/* All that a block prints is outlined together, so that the pieces of a line stay together. */
static void outline_printing(vectoriser *v, stretch code)
{
    const char *reason = "it calls printf";
    if (!v->region->owner) vec_give_up(v, "every item calls printf");
    const ir_stmt *last = code.first;
    for (const ir_stmt *stmt = code.first; stmt != code.end; stmt = stmt->next)
        if (is_printing(v, stmt)) last = stmt;
    if (!keep_outline(v, code.first, (stretch){code.first, last->next}, reason))
        keep_outline(v, code.first, (stretch){code.first, code.first->next}, reason);
}

bool vec_run_apart(vectoriser *v, stretch *code)
{
    if (v->kernel->prints && is_printing(v, code->first)) outline_printing(v, *code);
    const outline *o = v->outlines ? hmget(v->outlines, code->first) : NULL;
    if (!o) return false;
    for (; code->first != o->code.end; code->first = code->first->next)
        if (code->first->kind == STMT_DECLARE) vec_declare(v, code->first->var);
    run_outline(v, o);
    return true;
}

bool vec_call_apart(vectoriser *v, ir_function *helper)
{
    enum { LARGEST_INLINED = 1000 };
    if (v->spares_helpers && survey_function(&v->sizes, helper).size > LARGEST_INLINED)
        outline_helper(v, helper, too_large);
    const outline *o = v->outlines ? hmget(v->outlines, helper) : NULL;
    if (o) run_outline(v, o);
    return o;
}
