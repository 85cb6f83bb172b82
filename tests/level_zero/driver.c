/* A Level Zero driver that only describes. Its device has the UUID that tests/opencl/disguise.c
 * gives to the first real OpenCL device, so kernels run there. The environment changes it:
 *
 *   TEST_ZE_DEVICES      one character for each device, of which its UUID is made; "0" unless set
 *   TEST_ZE_EXTENSIONS   separated by spaces
 *   TEST_ZE_FAILS        the name of a function that fails
 *   TEST_ZE_OLD          it has version 0.91 of the API
 *   TEST_ZE_GPU          its devices say that they are GPUs */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <level_zero/ze_ddi.h>

static char the_driver, the_devices[8];

static const char *setting(const char *name, const char *otherwise)
{
    return getenv(name) ? getenv(name) : otherwise;
}

static ze_result_t outcome(const char *function)
{
    return strcmp(setting("TEST_ZE_FAILS", ""), function) ? ZE_RESULT_SUCCESS
                                                          : ZE_RESULT_ERROR_DEVICE_LOST;
}

/* Level Zero's way to ask for a list. Returns how many to write. Given a count that is too large,
 * Intel's drivers up to 24.26 leave it and read past their own list of devices. */
static uint32_t settle_count(uint32_t *count, const void *list, uint32_t all)
{
    if (*count > all) abort();
    if (*count) return list ? *count : 0;
    *count = all;
    return 0;
}

static ze_result_t init(ze_init_flags_t flags)
{
    return outcome(__func__);
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *drivers)
{
    if (settle_count(count, drivers, 1)) *drivers = (void *)&the_driver;
    return outcome(__func__);
}

static ze_result_t get_version(ze_driver_handle_t driver, ze_api_version_t *version)
{
    *version = getenv("TEST_ZE_OLD") ? ZE_MAKE_VERSION(0, 91) : ZE_API_VERSION_1_3;
    return outcome(__func__);
}

static ze_result_t describe_driver(ze_driver_handle_t driver, ze_driver_properties_t *properties)
{
    properties->driverVersion = 4242;
    return outcome(__func__);
}

static ze_result_t get_extensions(ze_driver_handle_t driver, uint32_t *count,
                                  ze_driver_extension_properties_t *extensions)
{
    const char *words = setting("TEST_ZE_EXTENSIONS", "");
    uint32_t all = *words != '\0';
    for (const char *c = words; *c; c++) all += *c == ' ';
    for (uint32_t e = 0, wanted = settle_count(count, extensions, all); e < wanted; e++) {
        const int length = (int)strcspn(words, " ");
        snprintf(extensions[e].name, ZE_MAX_EXTENSION_NAME, "%.*s", length, words);
        words += length + 1;
    }
    return outcome(__func__);
}

static ze_result_t get_devices(ze_driver_handle_t driver, uint32_t *count,
                               ze_device_handle_t *devices)
{
    snprintf(the_devices, sizeof the_devices, "%s", setting("TEST_ZE_DEVICES", "0"));
    for (uint32_t d = settle_count(count, devices, strlen(the_devices)); d-- > 0;)
        devices[d] = (void *)&the_devices[d];
    return outcome(__func__);
}

static ze_result_t describe_device(ze_device_handle_t device, ze_device_properties_t *properties)
{
    if (properties->stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    const char mark = *(const char *)device;
    properties->type = getenv("TEST_ZE_GPU") ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_CPU;
    properties->numSlices = 2;
    properties->numSubslicesPerSlice = 3;
    properties->numEUsPerSubslice = 5;
    memset(properties->uuid.id, mark, sizeof properties->uuid.id);
    snprintf(properties->name, sizeof properties->name, "Test device %c", mark);
    return outcome(__func__);
}

static ze_result_t get_memories(ze_device_handle_t device, uint32_t *count,
                                ze_device_memory_properties_t *memories)
{
    for (uint32_t m = settle_count(count, memories, 2); m-- > 0;)
        memories[m].totalSize = (uint64_t)3 << 30;
    return outcome(__func__);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *table)
{
    table->pfnInit = init;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version, ze_driver_dditable_t *table)
{
    table->pfnGet = get_drivers;
    table->pfnGetApiVersion = get_version;
    table->pfnGetProperties = describe_driver;
    table->pfnGetExtensionProperties = get_extensions;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *table)
{
    table->pfnGet = get_devices;
    table->pfnGetProperties = describe_device;
    table->pfnGetMemoryProperties = get_memories;
    return ZE_RESULT_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The loader insists on every table. The linker gives this function the names of the rest. */
ze_result_t leave_table_empty(ze_api_version_t version, void *table)
{
    return ZE_RESULT_SUCCESS;
}
