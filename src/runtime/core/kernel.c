/* A kernel's descriptor is constant, but for one pointer, which heads a list of its states. */
#include "runtime/core/kernel.h"

#include <link.h>

#include "runtime/core/lock.h"
#include "runtime/profile/profile.h"

/* Keeps the states of a library that has been unloaded from looking like leaks. */
static struct kernel_state *newest_state;

weft_status kernel_check_version(const weft_abi_kernel *kernel)
{
    if (kernel->version == WEFT_ABI_VERSION) return WEFT_OK;
    return fail(WEFT_ERROR_UNSUPPORTED,
                "%s: it was built by %s release of Weft than this libweft, %s; rebuild the program "
                "with this release's weftcc",
                kernel->name, kernel->version < WEFT_ABI_VERSION ? "an earlier" : "a later",
                weft_version());
}

static weft_status check_features(const weft_abi_kernel *kernel,
                                  const weft_device_properties *device)
{
    const char *lack = NULL;
    if ((kernel->flags & WEFT_ABI_ATOMICS_64) && !device->atomics_64) lack = "64-bit atomics";
    if ((kernel->flags & WEFT_ABI_FP64) && !device->fp64) lack = "double precision (fp64)";
    if (!lack) return WEFT_OK;
    return fail(WEFT_ERROR_UNSUPPORTED,
                "%s: it uses %s, which %s (%s) does not have; use narrower types or another device",
                kernel->name, lack, device->selector, device->name);
}

static int holds_both(struct dl_phdr_info *file, size_t bytes, void *addresses)
{
    (void)bytes;
    int held = 0;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++)
        for (int k = 0; k < 2 && part->p_type == PT_LOAD; k++)
            held += ((uintptr_t *)addresses)[k] - file->dlpi_addr - part->p_vaddr < part->p_memsz;
    return held == 2;
}

static weft_status check_helpers(const weft_abi_kernel *kernel)
{
    for (const weft_abi_helper *helper = kernel->helpers; helper && helper->name; helper++)
        if (!dl_iterate_phdr(holds_both,
                             (uintptr_t[]){(uintptr_t)kernel, (uintptr_t)helper->address}))
            return fail(
                WEFT_ERROR_UNSUPPORTED,
                "%s: it holds its library's '%s', but the program or another library "
                "interposes its own; rename one, give the helper hidden visibility, or link "
                "the library with -Wl,-Bsymbolic-functions",
                kernel->name, helper->name);
    return WEFT_OK;
}

static weft_status check_supported(const weft_abi_kernel *kernel, const weft_device *device)
{
    TRY(check_helpers(kernel));
    TRY(check_features(kernel, &device->properties));
    return device->backend->supports ? device->backend->supports(device->native, kernel) : WEFT_OK;
}

weft_status weft_device_check_kernel(const weft_device *device, const weft_kernel *kernel)
{
    if (!device || !kernel)
        return fail(WEFT_ERROR_INVALID, "%s: the %s is NULL", __func__,
                    device ? "kernel" : "device");
    TRY(kernel_check_version(kernel));
    TRY(device_check_alive(device));
    return check_supported(kernel, device);
}

weft_status kernel_state_get(const weft_abi_kernel *kernel, const weft_device *device,
                             struct kernel_state **out)
{
    struct kernel_state *state = *kernel->state;
    while (state && state->device != device) state = state->next;
    if (!state) {
        TRY(check_supported(kernel, device));
        state = malloc(sizeof *state);
        if (!state) return fail_out_of_memory();
        *state =
            (struct kernel_state){.next = *kernel->state, .older = newest_state, .device = device};
        *kernel->state = newest_state = state;
    }
    *out = state;
    return WEFT_OK;
}

weft_status kernel_prepare(struct kernel_state *first, struct lane *lane,
                           const struct launch *launches, size_t count, void **prepared)
{
    const struct backend *backend = lane->device->backend;
    if (!backend->prepare) return WEFT_OK;
    while (first->is_preparing) runtime_sleep();
    if (count == 1 && backend->find && (*prepared = backend->find(lane->native, launches)))
        return WEFT_OK;

    const bool was_empty = !first->cache;
    const double start = profile_is(PROFILE_TIMES) ? profile_now() : -1;
    first->is_preparing = true;
    runtime_unlock();
    const weft_status status = backend->prepare(lane->native, launches, count, prepared);
    runtime_lock();
    first->is_preparing = false;
    runtime_announce();

    /* Finding a variant that is already loaded takes a thousandth of this. */
    const double least_seconds = 5e-4;
    if (start >= 0 && status == WEFT_OK &&
        ((was_empty && first->cache) || profile_now() - start > least_seconds))
        profile_compiled(lane->device, launches, count, start);
    return status;
}
