/* Any selector, with any local rank, gives a device or a reason. The input's first line is the
 * selector and the rest is the rank. The back ends here stand in for a node with five GPUs. */
#include <string.h>

#include "fuzz.h"
#include "runtime/core/device.h"

static void add(struct discovery *found, int32_t type, bool fp64, bool host_memory)
{
    const weft_device_properties properties = {
        .name = "stand-in", .type = type, .fp64 = fp64, .host_memory = host_memory};
    discovery_add(found, &properties, NULL);
}

static void find_gpus(struct discovery *found)
{
    for (int k = 0; k < 4; k++) add(found, WEFT_DEVICE_GPU, k != 2, false);
}

static void find_mixture(struct discovery *found)
{
    add(found, WEFT_DEVICE_GPU, false, false);
    add(found, WEFT_DEVICE_CPU, true, false);
}

static void find_none(struct discovery *found)
{
    discovery_refuse(found, "stand-in", true, "its driver is too old", "install a newer one");
    discovery_refuse(found, NULL, false, "there is no other", NULL);
}

static void find_host(struct discovery *found)
{
    add(found, WEFT_DEVICE_CPU, true, true);
}

const struct backend cuda_backend = {.discover = find_gpus}, hip_backend = {.discover = find_none},
                     opencl_backend = {.discover = find_mixture},
                     openmp_backend = {.discover = find_host},
                     serial_backend = {.discover = find_host};

static void check_choice(const char *selector)
{
    weft_device *device = NULL, *again = NULL;
    fail(WEFT_OK, "%s", "");
    const weft_status status = weft_device_select(selector, &device);
    if (status != WEFT_OK) {
        assert(status == WEFT_ERROR_INVALID || status == WEFT_ERROR_NO_DEVICE);
        assert(!device && *weft_error_message());
        return;
    }
    const weft_device_properties *chosen = &device->properties;
    assert(!*selector || strstr(selector, chosen->backend) || strstr(selector, "cpu") ||
           strstr(selector, "gpu"));
    weft_device_select(chosen->selector, &again);
    assert(again == device);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static char rank[64];
    char *selector = strndup((const char *)data, bytes), *rest = selector;
    strsep(&rest, "\n");
    snprintf(rank, sizeof rank, "SLURM_LOCALID=%s", rest ? rest : "");
    putenv(rank);
    check_choice(selector);
    free(selector);
    return 0;
}
