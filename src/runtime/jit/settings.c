#include "runtime/jit/settings.h"

#include <inttypes.h>

#include "passes/gpu/queries.h"
#include "passes/gpu/sweep/sweep.h"

static void apply_shape(ir_unit *unit, ir_kernel *kernel, const struct gpu_variant *v)
{
    const struct gpu_choices *c = &v->choices;
    const struct {
        const char *name;
        uint32_t value;
    } settings[] = {
        {"threads", c->threads},
        {"width", c->width},
        {"rows", c->rows},
        {"depth", c->depth},
        {"heavy", v->is_heavy},
        {"gather_bytes", v->gather_bytes},
        {"narrow", c->is_narrow},
        {"small", c->is_small},
        {"disjoint", c->is_disjoint},
        {"aligned", c->is_aligned},
        {"one_grid", !c->loops},
        {"shift_x", c->shift_x},
        {"finishes_apart", c->finishes_apart},
        {"resident", v->resident},
        {"arguments_in_memory", v->arguments_in_memory},
        {"wave", v->wave},
    };
    for (size_t k = 0; k < sizeof settings / sizeof *settings; k++)
        settle(unit, kernel, settings[k].name, settings[k].value);
    for (int k = 0; k < kernel->bounds.count; k++)
        settle(unit, kernel, arena_format(unit->memory, "capacity_%d", k),
               INT64_C(1) << c->capacity_shifts[k]);
    ir_set_text(unit, &kernel->attributes, "entry", v->entry);
}

static void apply_sizes(ir_unit *unit, const ir_kernel *kernel, const struct gpu_variant *v)
{
    for (uint32_t k = 0; k < v->choices.size_count; k++)
        for (int n = kernel->dimensions; n < kernel->function->parameters.count; n++) {
            ir_var *parameter = kernel->function->parameters.items[n];
            const int64_t within = v->parts[0]->gpu->sizes[k].offset - parameter->offset;
            if (within >= 0 && within < parameter->type->bytes)
                ir_set_integer(unit, &parameter->attributes,
                               arena_format(unit->memory, "known_%" PRId64, within),
                               v->choices.sizes[k]);
        }
}

static void apply_places(ir_unit *unit, const ir_kernel *kernel, const struct gpu_variant *v)
{
    static const group_place places[] = {
        [GPU_STATIC] = PLACE_STATIC, [GPU_DYNAMIC] = PLACE_DYNAMIC, [GPU_SPILLED] = PLACE_SPILLED};
    const var_list shared = variables_in_common(unit, kernel);
    for (int k = 0; k < shared.count; k++)
        ir_set_integer(unit, &shared.items[k]->attributes, "place",
                       places[gpu_place_of(&v->choices, (uint32_t)k)]);
}

void jit_apply_variant(ir_unit *unit, const struct gpu_variant *variant)
{
    ir_kernel *first = unit->kernels.items[0];
    apply_shape(unit, first, variant);
    apply_sizes(unit, first, variant);
    apply_places(unit, first, variant);
    if (variant->sweep) attach_sweep(unit, first, variant->sweep);
    const uint8_t *slot = variant->slot_of;
    FOR_EACH(kernel, unit->kernels) {
        if (*kernel != first) settle(unit, *kernel, "fused", 1);
        FOR_EACH(array, (*kernel)->arrays)
            ir_set_integer(unit, &array->attributes, "slot", *slot++);
    }
}
