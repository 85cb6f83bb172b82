/* Loops are listed as they stand in their files, which is much the order in which they run. */
#include "runtime/loops/foresight.h"

#include "runtime/core/chores.h"
#include "runtime/core/kernel.h"

/* A library may hold far more loops than any program runs. */
enum { MOST_FORESEEN = 1024 };

/* Returns the kernel's state, unless it has been marked already or cannot run there. */
static struct kernel_state *mark(const weft_abi_loop *loop, const weft_device *device)
{
    struct kernel_state *state;
    if (loop->version != WEFT_ABI_VERSION || !loop->kernel ||
        kernel_state_get(loop->kernel, device, &state) != WEFT_OK || state->is_foreseen)
        return NULL;
    state->is_foreseen = true;
    return state;
}

void foresee_loops(const weft_abi_module *module, const weft_device *device,
                   const weft_abi_loop *current)
{
    if (!device->backend->foresee ||
        !chores_are_wanted(device->properties.type == WEFT_DEVICE_GPU) ||
        (current && !mark(current, device)))
        return;
    const size_t count = (size_t)(module->loops_end - module->loops);
    size_t first = 0, foreseen = 0;
    while (first < count && module->loops[first] != current) first++;
    for (size_t turn = 0; turn < 2 * count; turn++) {
        const weft_abi_loop *loop = module->loops[(first + turn) % count];
        const bool is_late = loop->flags & WEFT_ABI_LOOP_OPTIONAL;
        if (is_late != (turn >= count) ||
            !(current || __atomic_load_n(loop->state, __ATOMIC_RELAXED)))
            continue;
        struct kernel_state *state = mark(loop, device);
        if (state && !state->is_preparing && !state->cache && foreseen++ < MOST_FORESEEN)
            device->backend->foresee(device->native, loop->kernel, &state->cache);
    }
}
