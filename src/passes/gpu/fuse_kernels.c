/* Makes one kernel of a run of kernels, which the runtime has proven safe. Their argument blocks
 * lie end to end, and the first has the variant. Either it has a sweep for them, or an item
 * runs each of theirs in turn. */
#include "passes/gpu/builder.h"
#include "passes/gpu/sweep/sweep.h"

/* A part may change its indices, so it gets its own. */
static void add_body(ir_unit *unit, ir_function *whole, const ir_kernel *part)
{
    const ir_function *function = part->function;
    ir_block scope = {0};
    for (int d = 0; d < part->dimensions; d++) {
        ir_var *index = gpu_make_local(function->parameters.items[d]);
        ir_append(&scope, ir_declare(unit, index, ir_use(unit, whole->parameters.items[d])));
    }
    append_block(&scope, function->body);
    fall_through_returns(unit, &whole->body, scope, function->place);
}

static void add_arguments(ir_unit *unit, ir_kernel *whole, const ir_kernel *part)
{
    const int64_t base = whole->argument_bytes;
    for (int k = part->dimensions; k < part->function->parameters.count; k++) {
        ir_var *parameter = part->function->parameters.items[k];
        parameter->offset += base;
        LIST_PUSH(unit->memory, whole->function->parameters, parameter);
    }
    FOR_EACH(array, part->arrays) {
        array->offset += base;
        LIST_PUSH(unit->memory, whole->arrays, *array);
    }
    FOR_EACH(accumulator, part->accumulators) {
        (*accumulator)->id = whole->accumulators.count;
        LIST_PUSH(unit->memory, whole->accumulators, *accumulator);
    }
    whole->argument_bytes += block_bytes(part);
    whole->uses_fp64 |= part->uses_fp64;
    whole->uses_atomics_64 |= part->uses_atomics_64 || setting(part, "atomics_64");
}

static ir_kernel *fuse(ir_unit *unit, ir_kernel *const *parts, int count)
{
    static const char *const sweep_indices[] = {"tile", "task"};
    const struct sweep *sweep = take_sweep(unit, parts[0]);
    ir_kernel *whole = ARENA_NEW(unit->memory, ir_kernel);
    whole->function = ir_new_function(unit, "fused", parts[0]->function->place);
    whole->dimensions = sweep ? 2 : parts[0]->dimensions;
    whole->attributes = parts[0]->attributes;
    for (int d = 0; d < whole->dimensions; d++)
        ir_add_parameter(unit, whole->function,
                         sweep ? sweep_indices[d] : parts[0]->function->parameters.items[d]->name,
                         &ir_i64);
    int64_t *block_starts = ARENA_ARRAY(unit->memory, int64_t, count);
    for (int k = 0; k < count; k++) {
        if (parts[k]->has_groups || (!sweep && parts[k]->dimensions != whole->dimensions)) {
            ir_error(unit, parts[k]->function->place, "%s cannot be fused",
                     parts[k]->function->name);
            return whole;
        }
        block_starts[k] = whole->argument_bytes;
        add_arguments(unit, whole, parts[k]);
        if (!sweep) add_body(unit, whole->function, parts[k]);
    }
    if (sweep) write_sweep(unit, whole, parts, block_starts, sweep);
    return whole;
}

void fuse_kernels(ir_unit *unit)
{
    ir_kernel **kernels = unit->kernels.items;
    int kept = 0;
    for (int first = 0, end; first < unit->kernels.count; first = end) {
        for (end = first + 1; end < unit->kernels.count && setting(kernels[end], "fused");) end++;
        kernels[kept++] =
            end - first > 1 ? fuse(unit, kernels + first, end - first) : kernels[first];
    }
    unit->kernels.count = kept;
}
