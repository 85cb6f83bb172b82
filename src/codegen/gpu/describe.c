/* Makes the decisions about a kernel that hold for every dialect, and fills in its descriptor. */
#include <string.h>

#include "analysis/points_to.h"
#include "codegen/gpu/kernel.h"

bool same_assert(const ir_stmt *a, const ir_stmt *b)
{
    return a->place.line == b->place.line && strcmp(a->place.file, b->place.file) == 0 &&
           strcmp(a->text, b->text) == 0;
}

typedef struct {
    ir_unit *unit;
    stmt_list *asserts;
    bool *visited; /* by function */
} assert_search;

static bool find_assert(ir_stmt *stmt, void *context)
{
    assert_search *s = context;
    if (stmt->kind != STMT_ASSERT) return true;
    FOR_EACH(known, *s->asserts)
        if (same_assert(*known, stmt)) return true;
    LIST_PUSH(s->unit->memory, *s->asserts, stmt);
    return true;
}

static bool follow_call(ir_expr *expr, void *context)
{
    assert_search *s = context;
    if (expr->kind != EXPR_CALL || s->visited[expr->function->id]) return true;
    s->visited[expr->function->id] = true;
    ir_walk_block(expr->function->body, &(ir_visitor){find_assert, follow_call, s});
    return true;
}

static void describe_asserts(ir_unit *unit, gpu_kernel *k)
{
    if (!k->kernel->asserts) return;
    assert_search s = {unit, &k->asserts, ARENA_ARRAY(unit->memory, bool, unit->function_count)};
    ir_walk_block(k->kernel->function->body, &(ir_visitor){find_assert, follow_call, &s});
    weft_abi_gpu_assert *asserts = ARENA_ARRAY(unit->memory, weft_abi_gpu_assert, k->asserts.count);
    for (int n = 0; n < k->asserts.count; n++) {
        const ir_stmt *stmt = k->asserts.items[n];
        asserts[n] = (weft_abi_gpu_assert){ir_file_name(unit, stmt->place.file), stmt->text,
                                           stmt->place.line};
    }
    k->descriptor.asserts = asserts;
    k->descriptor.assert_count = k->asserts.count;
    /* A group's threads agree on a failure through this memory. */
    if (!k->descriptor.gather_bytes) k->descriptor.gather_bytes = 8;
}

static void describe_folds(gpu_kernel *k, weft_abi_gpu_array *arrays)
{
    weft_abi_gpu_kernel *d = &k->descriptor;
    FOR_EACH(accumulator, k->kernel->accumulators) {
        const fold_needs needs = needs_of_fold(*accumulator);
        d->partial_words += needs.partial_words;
        d->is_ordered |= needs.is_ordered;
        if (needs.gather_bytes > d->gather_bytes) d->gather_bytes = needs.gather_bytes;
    }
    for (int n = 0; n < k->kernel->arrays.count; n++) {
        const ir_accumulator *accumulator = k->kernel->arrays.items[n].accumulator;
        if (!accumulator) continue;
        const fold_needs needs = needs_of_fold(accumulator);
        arrays[n] = (weft_abi_gpu_array){needs.has_bins ? WEFT_ABI_GPU_BINS : 0, needs.cell_bytes};
    }
}

static void describe_variables(ir_unit *unit, gpu_kernel *k)
{
    const var_list shared = shared_variables(unit, k->kernel);
    weft_abi_gpu_variable *variables =
        ARENA_ARRAY(unit->memory, weft_abi_gpu_variable, shared.count);
    for (int n = 0; n < shared.count; n++) {
        const ir_var *var = shared.items[n];
        variables[n] = (weft_abi_gpu_variable){var->name, element_of_variable(var)->bytes,
                                               elements_of_variable(var)};
    }
    k->descriptor.variables = variables;
    k->descriptor.variable_count = shared.count;
}

static const weft_abi_gpu_value *describe_values(ir_unit *unit, expr_list list, uint32_t *count)
{
    weft_abi_gpu_value *values = ARENA_ARRAY(unit->memory, weft_abi_gpu_value, list.count);
    for (int n = 0; n < list.count; n++)
        values[n] =
            (weft_abi_gpu_value){offset_of_value(list.items[n]), list.items[n]->type->bytes};
    *count = list.count;
    return values;
}

static void lay_out_groups(ir_unit *unit, gpu_kernel *k)
{
    k->kernel = ir_copy_kernel(unit, k->kernel);
    const var_list shared = shared_variables(unit, k->kernel);
    FOR_EACH(var, shared) add_values(unit, k->kernel, (*var)->length, &k->sizes);
    choose_threads(unit, k);
    keep_in_registers(unit, k->kernel, k->descriptor.threads);
    describe_variables(unit, k);
}

static bool has_array(const ir_type *type)
{
    FOR_EACH(field, type->fields)
        if (has_array(field->type)) return true;
    return type->kind == TYPE_ARRAY;
}

/* A struct that is subscripted would otherwise be copied to each thread's stack. */
static void find_tables(ir_unit *unit, gpu_kernel *k)
{
    enum { LEAST_BYTES = 64 };
    const ir_function *function = k->kernel->function;
    points *solved = NULL;
    effects all = {0};
    FOR_EACH(parameter, function->parameters) {
        const ir_type *type = (*parameter)->type;
        if (type->bytes < LEAST_BYTES || type->alignment > 8 || !has_array(type) ||
            ir_holds_pointers(type))
            continue;
        if (!solved) {
            solved = points_solve(k->kernel);
            all = effects_of_block(solved->root, function->body);
        }
        bool is_written = false;
        FOR_EACH(r, all.regions) is_written |= r->object->var == *parameter && r->uses & USE_WRITE;
        if (!is_written) LIST_PUSH(unit->memory, k->tables, *parameter);
    }
    if (solved) points_destroy(solved);
}

gpu_kernel describe_kernel(ir_unit *unit, ir_kernel *kernel)
{
    weft_abi_gpu_array *arrays =
        ARENA_ARRAY(unit->memory, weft_abi_gpu_array, kernel->arrays.count);
    gpu_kernel k = {.kernel = kernel,
                    .descriptor = {.width = 1, .rows = 1, .depth = 1, .arrays = arrays}};
    describe_folds(&k, arrays);
    if (kernel->has_groups)
        lay_out_groups(unit, &k);
    else
        choose_shape(unit, &k, arrays);
    describe_asserts(unit, &k);
    find_tables(unit, &k);
    k.descriptor.pitches = describe_values(unit, k.pitches, &k.descriptor.pitch_count);
    k.descriptor.sizes = describe_values(unit, k.sizes, &k.descriptor.size_count);
    return k;
}
