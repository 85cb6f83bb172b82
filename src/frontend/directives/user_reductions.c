/* `declare reduction`. Its combiner and initialiser are C that libclang never sees, so they are
 * written out as functions, which it reads after the file.
 *
 * The IR's reducers need a constant identity, and an initialiser may be any code. So what is
 * reduced is the user's value with a state, of which zero means that there is none yet. */
#include <string.h>

#include <weft/abi.h>

#include "frontend/directives/host.h"

enum { GIVEN = 1, COMBINED = 2 };

typedef struct {
    const char *identifier, *combiner;
    const char *initialiser; /* or "" */
    words types;
} declared;

static bool read_declared(arena *memory, const directive *d, declared *r)
{
    const clause *own = clause_of(d, ""), *initialiser = clause_of(d, "initializer");
    if (strcmp(d->name, "omp declare reduction") != 0 || !own) return false;
    const char *at = printed_scan(own->argument, ":");
    *r = (declared){text_trimmed(memory, own->argument, at),
                    .initialiser =
                        initialiser && initialiser->argument ? initialiser->argument : ""};
    for (bool has_more = *at; has_more; has_more = *at == ',') {
        const char *start = at + 1;
        WORDS_ADD(memory, &r->types, text_trimmed(memory, start, at = printed_scan(start, ",:")));
    }
    r->combiner = at + (*at != 0);
    return *at;
}

static void write_functions(FILE *out, const declared *r, const char *type, const char *id)
{
    const char *first = r->initialiser;
    fprintf(out,
            "typedef __typeof__(%s) weft_value_%s; typedef struct { weft_value_%s value; long "
            "state; } weft_partial_%s; ",
            type, id, id, id);
    fprintf(out, "static weft_value_%s weft_start_%s(", id, id);
    fprintf(out, text_has_word(first, "omp_orig") ? "weft_value_%s omp_orig" : "void", id);
    fprintf(out, ") { weft_value_%s %s%s; return omp_priv; } ", id,
            starts_with(first, "omp_priv") ? "" : "omp_priv = {0}; ", first);
    fprintf(
        out,
        "static weft_partial_%1$s weft_combine_%1$s(weft_partial_%1$s weft_a, weft_partial_%1$s "
        "weft_b) { if (!weft_a.state) return weft_b; if (!weft_b.state) return weft_a; "
        "weft_value_%1$s omp_out = weft_a.value, omp_in = weft_b.value; %2$s; "
        "weft_a.value = omp_out; weft_a.state = %3$d; return weft_a; }\n",
        id, r->combiner, COMBINED);
}

/* They count as a system header's, so their errors spoil nothing else. */
const char *reductions_as_functions(arena *memory, const directives *ds)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    FOR_EACH(d, ds->all) {
        declared r;
        if (!read_declared(memory, *d, &r)) continue;
        for (int k = 0; k < r.types.count; k++) {
            fprintf(out, "\n# %d %s 3\n", (*d)->line, (*d)->file);
            write_functions(out, &r, r.types.items[k],
                            arena_format(memory, "%u_%d", (*d)->start, k));
        }
    }
    return arena_close_text(memory, &text);
}

/* ---- Its use ---- */

static CXCursor written_function(lowering *l, const char *role, const char *id)
{
    return function_named(l, arena_format(l->memory, "weft_%s_%s", role, id));
}

/* The last before the loop for that identifier and type, or NULL. */
static const char *find_declared(lowering *l, const char *identifier, CXType type)
{
    for (int number = l->frame->loop->innermost->number; number--;) {
        const directive *d = l->directives->all.items[number];
        declared r;
        if (!read_declared(l->memory, d, &r) || strcmp(r.identifier, identifier) != 0) continue;
        for (int k = 0; k < r.types.count; k++) {
            const char *id = arena_format(l->memory, "%u_%d", d->start, k);
            const CXType result = clang_getCursorResultType(written_function(l, "start", id));
            if (clang_equalTypes(clang_getCanonicalType(result), type)) return id;
        }
    }
    return NULL;
}

/* Each thread of a team has a partial result, and only the one that launched has a new value. */
static ir_var *capture_partial(lowering *l, const instance *outside, const ir_function *combine)
{
    host_loop *loop = l->frame->loop;
    const char *name = outside->variable->name;
    const char *copy = arena_format(l->memory, "weft_copy_%d", loop->captures.count + 1);
    ir_var *var = add_capture(l, name, ir_pointer_type(l->unit, combine->result),
                              arena_format(l->memory, "&%s", copy));
    capture *last = &loop->captures.items[loop->captures.count - 1];
    last->before = arena_format(
        l->memory, "struct { __typeof__(%1$s) value; long state; } %2$s = {%1$s, %3$d}; ", name,
        copy, GIVEN);
    last->after = arena_format(l->memory, "if (%2$s.state == %3$d) %1$s = %2$s.value; ", name, copy,
                               COMBINED);
    const void *zeros = arena_alloc(l->memory, (size_t)combine->result->bytes);
    var->reduction = REDUCE_USER;
    var->identity = ir_use(l->unit, new_table(l, "identity", c_scalar(l, combine->result), zeros,
                                              outside->variable->declaration));
    ir_set_text(l->unit, &var->attributes, "combine", combine->name);
    ir_set_integer(l->unit, &var->attributes, "variable", 1);
    mark_if_own(l, var, outside);
    return var;
}

static void combine_at_end(lowering *l, ir_var *total, ir_function *combine, const ir_expr *local)
{
    ir_unit *unit = l->unit;
    ir_block *block = l->frame->block;
    l->frame->block = &l->frame->loop->iteration_end;
    ir_expr *term = put_result(l, "term", combine->result, l->frame->place);
    const ir_field *fields = combine->result->fields.items;
    put_assign(l, ir_member(unit, copy_of(l, term), &fields[0]), copy_of(l, local));
    put_assign(l, ir_member(unit, copy_of(l, term), &fields[1]), number_of(l, &ir_i64, GIVEN));
    put_assign(l, ir_deref(unit, ir_use(unit, total)),
               ir_call(unit, combine, IR_LIST(ir_deref(unit, ir_use(unit, total)), term)));
    l->frame->block = block;
}

value capture_user_reduction(lowering *l, const instance *outside, const char *identifier,
                             CXCursor at)
{
    const variable *v = outside->variable;
    const char *id = find_declared(l, identifier, cursor_type(v->declaration));
    if (!id)
        refuse_at(l, at,
                  "Weft cannot read the reduction '%s' outside the function that declares it",
                  identifier);
    const node *use = &(node){.cursor = at};
    ir_function *start = lower_helper(l, written_function(l, "start", id), use)->function;
    ir_function *combine = lower_helper(l, written_function(l, "combine", id), use)->function;
    const ir_type *partial = combine->result;
    if (!start->is_pure || !combine->is_pure || reads_globals(l, combine))
        refuse_at(l, at, "the reduction '%s' uses globals, or calls another file", identifier);
    if (ir_holds_pointers(partial) || partial->bytes > WEFT_ABI_MAX_REDUCER_BYTES ||
        partial->alignment > 8)
        refuse_at(l, at, "'%s' holds pointers, or is too large for a device to reduce", v->name);

    const c_type *type = captured_type(l, v->declaration, at);
    ir_expr *original = start->parameters.count ? capture_whole(l, outside, false, at).expr : NULL;
    const value first = {.expr = ir_call(l->unit, start, IR_LIST(original)), .type = type};
    const value local = declare_copy(l, v, type, &first, &l->frame->loop->iteration_start);
    combine_at_end(l, capture_partial(l, outside, combine), combine, local.expr);
    return local;
}
