/* Writes each kernel's reach function: its extents, what it is certain to access, and what it may.
 *
 * The trace of all items covers subscripts and conditions that are affine. For the other accesses,
 * such as a[i / 2], the first and last items are tried on their own. */
#include <stb_ds.h>

#include "codegen/emit.h"
#include "codegen/footprint/questions.h"

extern const char footprint_support[];

/* Limits on what one launch works out. Past them it knows less. */
enum { MAX_CERTAIN_QUESTIONS = 256, MAX_ITEM_QUESTIONS = 16, MAX_AFFINE_QUESTIONS = 64 };

/* Inlining makes a reach function several times faster, and slower to compile. */
enum { MAX_INLINED_ACCESSES = 12 };

/* ---- What is certain ---- */

static void ask_certain(reach_writer *w, const traced_access *a, int limit)
{
    for (int k = 0; a->array && k < a->certain.count && hmlen(w->questions) < limit; k++) {
        question q = {
            .key = {ASK_CERTAIN, a->array - w->kernel->arrays.items, .domain = a->certain.ways[k]}};
        if (a->offset && a->access.bytes > 0) ask_question(w, q, a->offset, a->access.bytes);
        q.key.kind = ASK_SUBSCRIPT;
        FOR_EACH(s, a->subscripts) {
            q.key.dimension = s->dimension;
            ask_question(w, q, s->index, 1);
        }
    }
}

static void ask_not_null(reach_writer *w, const traced_access *a)
{
    if (a->offset || !a->array || a->array->accumulator) return;
    for (int k = 0; k < a->certain.count && hmlen(w->questions) < MAX_CERTAIN_QUESTIONS; k++) {
        const question q = {.key = {ASK_NOT_NULL, a->array - w->kernel->arrays.items,
                                    .domain = a->certain.ways[k]}};
        ask_question(w, q, poly_constant(w->m, 0), 1);
    }
}

static void print_end_items(printer *p, const trace *all)
{
    struct doubt {
        const ir_expr *key;
    } *doubts = NULL;
    FOR_EACH(a, all->accesses)
        if (a->array && (!a->offset || !a->certain.count))
            hmputs(doubts, (struct doubt){a->access.lvalue});
    if (!doubts) return;
    ir_kernel *kernel = all->points->kernel;
    trace *one = trace_kernel(p->unit, kernel, TRACE_ONE_ITEM);
    reach_writer w = {.p = p, .kernel = kernel, .trace = one, .m = &one->algebra};
    FOR_EACH(a, one->accesses)
        if (one->axes <= all->axes && hmgeti(doubts, (const ir_expr *)a->access.lvalue) >= 0)
            ask_certain(&w, a, MAX_ITEM_QUESTIONS);
    if (w.questions) {
        for (int d = 0; d < kernel->dimensions; d++)
            print_bind(p, kernel->function->parameters.items[d],
                       print_format(p, "(is_last ? items.box.hi : items.box.lo)[%d]", d));
        print_begin(p, "for (int is_last = 0; is_last < 2; is_last++)");
        print_questions(&w);
        print_end(p);
    }
    hmfree(w.names);
    hmfree(doubts);
    trace_destroy(one);
}

static void print_certain(reach_writer *w)
{
    FOR_EACH(a, w->trace->accesses) ask_certain(w, a, MAX_CERTAIN_QUESTIONS);
    FOR_EACH(a, w->trace->accesses) ask_not_null(w, a);
    print_questions(w);
    print_end_items(w->p, w->trace);
}

/* ---- What is possible ---- */

static const poly *index_terms(algebra *m, const poly *offset)
{
    const poly *sum = poly_constant(m, 0);
    for (int d = 0; d < INDEX_AXES; d++)
        sum = poly_add(m, sum, 1, poly_multiply(m, poly_slope(m, offset, d), poly_axis(m, d)));
    return sum;
}

/* The terms in the indices that all of an array's offsets have; none if they differ, so that the
 * bounds cover the whole launch. NULL if some offset is not known. */
static const poly *common_stride(reach_writer *w, const ir_array *array)
{
    const poly *none = poly_constant(w->m, 0), *common = NULL;
    FOR_EACH(a, w->trace->accesses) {
        if (a->array != array) continue;
        if (!a->offset) return NULL;
        const poly *own = index_terms(w->m, a->offset);
        common = !common || common == own ? own : none;
    }
    return common ? common : none;
}

static bool ask_possible(reach_writer *w, const traced_access *a, int index, const poly *stride)
{
    const question q = {.key = {ASK_POSSIBLE, index, .domain = a->within}};
    if (!ask_question(w, q, poly_add(w->m, a->offset, -1, stride), a->access.bytes)) return false;
    for (const fit *f = a->fits; f; f = f->rest) {
        const question check = {
            .key = {ASK_ASSUMPTION, index, 0, f->least, f->greatest, .domain = f->within}};
        if (!f->form || !ask_question(w, check, f->form, 1)) return false;
    }
    return hmlen(w->questions) <= MAX_AFFINE_QUESTIONS;
}

static void print_affine(reach_writer *w, int index)
{
    const ir_array *array = &w->kernel->arrays.items[index];
    const poly *stride = common_stride(w, array);
    if (!stride || array->accumulator || w->trace->arrays[index].is_incomplete) return;
    FOR_EACH(a, w->trace->accesses) {
        if (a->array != array || ask_possible(w, a, index, stride)) continue;
        hmfree(w->questions);
        return;
    }
    print_line(w->p, "reach[%d].flags |= WEFT_ABI_AFFINE;", index);
    for (int d = 0; poly_axes(stride) >> d; d++)
        print_line(w->p, "reach[%d].stride[%d] = weft_reach_narrow(%s, &lost);", index, d,
                   wide_text(w, poly_slope(w->m, stride, d)));
    print_questions(w);
}

/* ---- Functions ---- */

static void print_extents(reach_writer *w, int index)
{
    const ir_var *parameter = w->kernel->arrays.items[index].parameter;
    print_line(w->p, "weft_reach_clear(&reach[%d]);", index);
    for (int d = 0; d < parameter->extents.count; d++) {
        const poly *extent = w->trace->arrays[index].extents[d];
        print_line(w->p, "reach[%d].extents[%d] = weft_reach_saturate(%s);", index, d,
                   extent ? wide_text(w, extent) : print_expr(w->p, parameter->extents.items[d]));
        if (extent && extent->count && extent->terms[extent->count - 1].factors[1])
            print_line(w->p, "if (lost) reach[%d].extents[%d] = INT64_MAX;", index, d);
    }
}

static void print_head(printer *p, const ir_kernel *kernel, bool is_small)
{
    const ir_function *function = kernel->function;
    const char *name = print_format(p, "weft_%s_%s_footprint", p->unit->tag, function->name);
    FOR_EACH(parameter, function->parameters) {
        print_needs_of_type(p, (*parameter)->type);
        FOR_EACH(extent, (*parameter)->extents) print_needs_of_expr(p, *extent);
    }
    print_argument_block(p, kernel, name);
    for (int k = kernel->dimensions; k < function->parameters.count; k++) {
        const ir_var *parameter = function->parameters.items[k];
        print_bind(p, parameter, print_format(p, "in->%s", print_var(p, parameter)));
    }
    print_line(p, "__attribute__((visibility(\"hidden\")%s))", is_small ? ", flatten" : "");
    print_begin(
        p, "void %s(const void *arguments, const weft_range *range, weft_abi_footprint *reach)",
        name);
    print_line(p, "__attribute__((unused)) const struct %s *in = arguments;", name);
}

static void print_reach(printer *p, trace *t)
{
    const ir_kernel *kernel = t->points->kernel;
    reach_writer w = {.p = p, .kernel = kernel, .trace = t, .m = &t->algebra};
    print_head(p, kernel, t->accesses.count <= MAX_INLINED_ACCESSES);
    print_line(p, "bool lost = false;");
    for (int k = 0; k < kernel->arrays.count; k++) print_extents(&w, k);
    print_line(p, "weft_domain items;");
    print_line(p, "if (!weft_domain_start(&items, range, %d, &lost)) return;", kernel->dimensions);
    print_certain(&w);
    print_line(p, "for (int k = 0; lost && k < %d; k++) weft_reach_clear(&reach[k]);",
               kernel->arrays.count);
    for (int k = 0; k < kernel->arrays.count; k++) print_affine(&w, k);
    print_line(p, "for (int k = 0; lost && k < %d; k++) reach[k].flags &= ~WEFT_ABI_AFFINE;",
               kernel->arrays.count);
    print_end(p);
    print_blank(p);
    hmfree(w.names);
}

static const char *print_safe_division(printer *p, const ir_expr *expr)
{
    if (expr->kind != EXPR_BINARY || expr->type->kind != TYPE_INT ||
        (expr->op != OP_DIVIDE && expr->op != OP_REMAINDER))
        return NULL;
    return print_format(p, "((%s)weft_reach_divide_%s(%s, %s, %s))", print_type(p, expr->type),
                        expr->type->is_signed ? "signed" : "unsigned", print_expr(p, expr->a),
                        print_expr(p, expr->b), expr->op == OP_REMAINDER ? "true" : "false");
}

void emit_footprints(ir_unit *unit, FILE *out)
{
    static const print_dialect dialect = {.function_prefix = "static inline ",
                                          .table_prefix = "static const ",
                                          .math_prefix = "__builtin_",
                                          .expr = print_safe_division};
    arena_text functions;
    printer *p = print_open(unit, &dialect, NULL, arena_open_text(&functions));
    int axes = 1;
    FOR_EACH(kernel, unit->kernels) {
        if (!(*kernel)->arrays.count) continue;
        trace *t = trace_kernel(unit, *kernel, TRACE_ALL_ITEMS);
        if (t->axes > axes) axes = t->axes;
        print_reach(p, t);
        trace_destroy(t);
    }
    print_close(p);
    fprintf(out, "#include <weft/detail/scalar.h>\n#define WEFT_REACH_AXES %d\n%s\n%s", axes,
            footprint_support, arena_close_text(unit->memory, &functions));
}
