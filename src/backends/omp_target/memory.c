/* Device memory, through omp_target_alloc and omp_target_memcpy. */
#include <string.h>

#include "backends/omp_target/omp_target.h"

enum { ALIGNMENT = 256, SEED_BYTES = 1 << 16, LARGEST_STEP = 1 << 26 };

weft_status target_alloc(void *native, size_t bytes, void **memory)
{
    const struct target_device *device = native;
    struct target_memory *made = malloc(sizeof *made);
    if (!made) return fail_out_of_memory();
    char *allocated =
        bytes < PTRDIFF_MAX / 2 ? device->runtime->alloc(bytes + ALIGNMENT, device->number) : NULL;
    if (!allocated) {
        free(made);
        return fail(WEFT_ERROR_MEMORY, "omp-target:%d has no room for %zu bytes", device->number,
                    bytes);
    }
    *made = (struct target_memory){allocated + -(uintptr_t)allocated % ALIGNMENT, allocated, bytes};
    *memory = made;
    return WEFT_OK;
}

void target_free(void *native, void *memory)
{
    const struct target_device *device = native;
    device->runtime->free(((struct target_memory *)memory)->allocated, device->number);
    free(memory);
}

void *target_address(struct place place)
{
    return ((struct target_memory *)place.memory)->start + place.offset;
}

static weft_status move(void *queue, void *to, bool to_host, const void *from, bool from_host,
                        size_t bytes)
{
    const struct target_device *device = ((struct target_queue *)queue)->device;
    const int host = device->runtime->host_device();
    if (device->runtime->copy(to, from, bytes, 0, 0, to_host ? host : device->number,
                              from_host ? host : device->number) == 0)
        return WEFT_OK;
    return fail(WEFT_ERROR_DEVICE, "omp-target:%d: omp_target_memcpy of %zu bytes failed",
                device->number, bytes);
}

weft_status target_upload(void *queue, struct place to, const void *from, size_t bytes)
{
    return move(queue, target_address(to), false, from, true, bytes);
}

weft_status target_download(void *queue, void *to, struct place from, size_t bytes)
{
    return move(queue, to, true, target_address(from), false, bytes);
}

/* LLVM's library may take each step through a host buffer of the same size. GCC's does not wait for
 * the copy, and reading a byte of it does. */
weft_status target_copy(void *queue, struct place to, struct place from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += LARGEST_STEP)
        TRY(move(queue, (char *)target_address(to) + done, false,
                 (char *)target_address(from) + done, false,
                 bytes - done < LARGEST_STEP ? bytes - done : LARGEST_STEP));
    char byte;
    return target_download(queue, &byte, to, 1);
}

/* OpenMP has no fill, so what is already done is copied until it is enough. */
weft_status target_fill(void *queue, struct place to, size_t bytes, const void *pattern,
                        size_t pattern_bytes)
{
    size_t done = bytes < SEED_BYTES ? bytes : SEED_BYTES;
    char *seed = calloc(done, 1);
    if (!seed) return fail_out_of_memory();
    for (size_t at = 0; at < done; at += pattern_bytes) memcpy(seed + at, pattern, pattern_bytes);
    weft_status status = target_upload(queue, to, seed, done);
    free(seed);
    for (; status == WEFT_OK && done < bytes; done *= 2)
        status = target_copy(queue, (struct place){to.memory, to.offset + done}, to,
                             bytes - done < done ? bytes - done : done);
    return status;
}
