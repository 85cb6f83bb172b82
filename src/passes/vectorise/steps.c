/* Making steps. A step's text comes from a format, and the values in it become the step's uses. */
#include <inttypes.h>
#include <string.h>

#include <stb_ds.h>

#include "passes/vectorise/state.h"

void vec_decline(vectoriser *v, const char *reason)
{
    v->reason = reason;
    longjmp(v->stop, RUN_DECLINED);
}

void vec_run_again(vectoriser *v, const ir_var *var, int need)
{
    const int known = hmget(v->needs, var->id);
    if (known & need) vec_decline(v, "a variable cannot be held in vectors");
    hmput(v->needs, var->id, known | need);
    longjmp(v->stop, RUN_AGAIN);
}

void vec_spend(vectoriser *v)
{
    enum { MOST_WORK = 200000 };
    if (++v->work > MOST_WORK) vec_decline(v, TOO_LARGE);
}

void vec_release(vectoriser *v)
{
    hmfree(v->objects);
    hmfree(v->needs);
    shfree(v->computed);
}

const ir_type *vec_held_type(const ir_type *type)
{
    return type->kind == TYPE_POINTER ? &ir_u64 : type;
}

const char *vec_lane_suffix(const ir_type *type)
{
    if (type == &ir_bool) return "mask";
    return ir_type_suffix(type->bytes < 4 ? &ir_i32 : type);
}

static void write_value(FILE *out, step *s, char form, const value *x)
{
    if (form == '#' && !x->is_varying)
        fprintf(out, "%csplat_%s(%s)", FAMILY, vec_lane_suffix(x->type), x->text);
    else
        fprintf(out, "%s%s", x->text, form == '`' && x->is_varying ? "[lane]" : "");
    s->is_wide |= form == '#' && x->type->bytes == 8;
}

static step *new_step(vectoriser *v, step_kind kind, cost c, const char *format, va_list arguments)
{
    vec_spend(v);
    step *s = ARENA_NEW(v->memory, step);
    *s = (step){.kind = kind, .place = v->place, .block = v->block, .home = v->block, .cost = c};
    arena_text text;
    FILE *out = arena_open_text(&text);
    for (const char *f = format; *f; f++) {
        if (*f == '%') {
            fputs(va_arg(arguments, const char *), out);
        } else if (strchr("$#`", *f)) {
            const value *x = va_arg(arguments, const value *);
            write_value(out, s, *f, x);
            if (x->step) LIST_PUSH(v->memory, s->uses, x->step);
        } else {
            fputc(*f == '@' ? FAMILY : *f, out);
        }
    }
    s->text = arena_close_text(v->memory, &text);
    return s;
}

#define NEW_STEP(s, kind, c)                             \
    va_list arguments;                                   \
    va_start(arguments, format);                         \
    step *(s) = new_step(v, kind, c, format, arguments); \
    va_end(arguments)

static step *add(vectoriser *v, step *s)
{
    if (s->is_invariant) {
        s->block = s->home = v->body;
        LIST_PUSH(v->memory, v->body->invariants, s);
    } else {
        LIST_PUSH(v->memory, v->block->steps, s);
    }
    return s;
}

bool vec_is_in_loop(const vectoriser *v)
{
    const step_block *block = v->block;
    while (block->owner && block->owner->kind != STEP_LOOP) block = block->owner->block;
    return block->owner;
}

bool vec_is_forgotten(const step *s)
{
    while (s && !s->is_forgotten) s = s->block->owner;
    return s;
}

value *vec_named(vectoriser *v, const ir_type *type, bool is_varying, const char *text)
{
    value *x = ARENA_NEW(v->memory, value);
    *x = (value){.type = vec_held_type(type), .text = text, .is_varying = is_varying};
    return x;
}

/* Whether a step has run whenever the code now being made does. */
static bool has_run(const vectoriser *v, const step *s)
{
    const step_block *block = v->block;
    while (block->depth > s->block->depth) block = block->owner->block;
    return block == s->block && !vec_is_forgotten(s);
}

/* No other item may write what this one reads, so until its own first store a load is the same for
 * all. What may fault, or is dear, must not leave its branch. */
static bool is_invariant(const vectoriser *v, const step *s, unsigned impurity)
{
    enum { DEAREST_HOISTED = 10 };
    if (impurity & READS_VARIABLE || (impurity & READS_MEMORY && v->epoch)) return false;
    if (v->block->owner && (impurity || s->cost.whole > DEAREST_HOISTED)) return false;
    FOR_EACH(use, s->uses)
        if (!(*use)->is_invariant) return false;
    return true;
}

/* Each hoisted coefficient holds a vector register. Past a few, loading it again is no dearer than
 * spilling it, and lets pairs.c see the chain that it feeds. */
static bool has_register(vectoriser *v, const ir_type *type, unsigned impurity)
{
    enum { MOST_COEFFICIENTS = 12 };
    return !(impurity & READS_MEMORY) || type->kind != TYPE_FLOAT ||
           v->coefficients++ < MOST_COEFFICIENTS;
}

static value *result_of(vectoriser *v, step *s, unsigned impurity, const ir_type *type,
                        bool is_varying)
{
    value *x = vec_named(v, type, is_varying, NULL);
    const char *held = is_varying ? print_format(v->p, "%c%s ", FAMILY, vec_lane_suffix(x->type))
                                  : print_declarator(v->p, x->type, "");
    FOR_EACH(use, s->uses) impurity |= (*use)->kind == STEP_VARIABLE ? READS_VARIABLE : 0;
    const char *key =
        print_format(v->p, "%s%s %d", held, s->text, impurity & READS_MEMORY ? v->epoch : 0);
    x->step = impurity & READS_VARIABLE ? NULL : shget(v->computed, key);
    if (!x->step || !has_run(v, x->step)) {
        s->name = print_format(v->p, "t%d", v->names++);
        s->declarator = print_format(v->p, "%s%s", held, s->name);
        s->is_wide |= is_varying && x->type->bytes == 8;
        s->is_impure = impurity;
        s->follows_data = is_varying && impurity;
        FOR_EACH(use, s->uses) s->follows_data |= (*use)->follows_data;
        s->is_unsafe = impurity & MAY_FAULT;
        s->is_invariant =
            !is_varying && is_invariant(v, s, impurity) && has_register(v, x->type, impurity);
        x->step = add(v, s);
        if (!(impurity & READS_VARIABLE)) shput(v->computed, key, s);
    }
    x->text = x->step->name;
    return x;
}

value *vec_define(vectoriser *v, const ir_type *type, bool is_varying, cost c, const char *format,
                  ...)
{
    NEW_STEP(s, STEP_DEFINE, c);
    return result_of(v, s, 0, type, is_varying);
}

value *vec_define_impure(vectoriser *v, unsigned impurity, const ir_type *type, bool is_varying,
                         cost c, const char *format, ...)
{
    NEW_STEP(s, STEP_DEFINE, c);
    return result_of(v, s, impurity, type, is_varying);
}

value *vec_variable(vectoriser *v, const ir_type *type, bool is_varying, int64_t count,
                    const value *start)
{
    value *x = vec_define_impure(v, READS_VARIABLE, type, is_varying, (cost){0},
                                 !start       ? ""
                                 : is_varying ? "#"
                                              : "$",
                                 start);
    x->step->kind = STEP_VARIABLE;
    if (count)
        x->step->declarator = print_format(v->p, "%s[%" PRId64 "]", x->step->declarator, count);
    return x;
}

step *vec_update(vectoriser *v, step *updated, cost c, const char *format, ...)
{
    NEW_STEP(s, STEP_UPDATE, c);
    LIST_PUSH(v->memory, updated->updates, s);
    return add(v, s);
}

step *vec_effect(vectoriser *v, cost c, const char *format, ...)
{
    NEW_STEP(s, STEP_EFFECT, c);
    v->may_give_way = false;
    return add(v, s);
}

step *vec_open_step(vectoriser *v, step_kind kind, const char *format, ...)
{
    NEW_STEP(s, kind, (cost){0});
    add(v, s);
    s->body = (step_block){.owner = s, .depth = v->block->depth + 1};
    v->block = &s->body;
    return s;
}

void vec_close_step(vectoriser *v)
{
    v->block = v->block->owner->block;
}
