/* weft devices, as text or as JSON. It knows only what the public interface tells any program. */
#include "driver/cli/devices.h"

#include <getopt.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#include <weft/weft.h>

static const char usage_text[] =
    "usage: weft devices [--json]\n"
    "\n"
    "Lists each usable device under the selector that names it, as in WEFT_DEVICE=cuda:0;\n"
    "then each back end or device that cannot be used, with the reason and the cure; and\n"
    "last every back end, with its devices.\n";

/* Extensions whose absence is worth stating too. */
static const struct {
    const char *backend, *name;
} notable[] = {{"level-zero", "ZE_extension_raytracing"},
               {"level-zero", "ZE_experimental_rtas_builder"}};
enum { NOTABLE = sizeof notable / sizeof *notable };

static const char *type_name(int32_t type)
{
    return type == WEFT_DEVICE_CPU ? "cpu" : type == WEFT_DEVICE_GPU ? "gpu" : "other";
}

static weft_device_properties properties_at(size_t index)
{
    weft_device_properties properties = {.size = sizeof properties};
    WEFT_CHECK(weft_device_get_properties(weft_device_at(index), &properties));
    return properties;
}

static weft_unusable unusable_at(size_t index)
{
    weft_unusable unusable = {.size = sizeof unusable};
    WEFT_CHECK(weft_unusable_get(index, &unusable));
    return unusable;
}

/* The device that a program would get. A WEFT_DEVICE that names none is worth a word. */
static const weft_device *default_device(void)
{
    weft_device *device = NULL;
    if (weft_device_select(NULL, &device) != WEFT_OK)
        fprintf(stderr, "weft: warning: %s\n", weft_error_message());
    return device;
}

static void print_bytes(const char *label, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes / 1024;
    int unit = 0;
    for (; amount >= 1024 && unit < 3; unit++) amount /= 1024;
    printf("  %-15s%.4g %s\n", label, amount, units[unit]);
}

static void print_extensions(const char *words)
{
    enum { INDENT = 17, WIDTH = 100 };
    int column = printf("  %-14s%s", "extensions", *words ? "" : " none");
    for (int length; (length = (int)strcspn(words += strspn(words, " "), " ")); words += length) {
        if (column + 1 + length > WIDTH) column = printf("\n%*s", INDENT - 1, "") - 1;
        column += printf(" %.*s", length, words);
    }
    printf("\n\n");
}

static void print_notable(const weft_device *device, const char *backend)
{
    const char *label = "ray tracing";
    for (int n = 0; n < NOTABLE; n++) {
        if (strcmp(notable[n].backend, backend) != 0) continue;
        printf("  %-15s%s: %s\n", label, notable[n].name,
               weft_device_has_extension(device, notable[n].name) ? "yes" : "no");
        label = "";
    }
}

static void print_device(size_t index, bool is_default)
{
    const weft_device_properties properties = properties_at(index), *device = &properties;
    printf("%s%s\n", device->selector, is_default ? "  (default)" : "");
    printf("  %-15s%s\n", "name", device->name);
    printf("  %-15s%s\n", "platform", device->platform);
    printf("  %-15s%s\n", "driver", device->driver);
    printf("  %-15s%s\n", "type", type_name(device->type));
    printf("  %-15s%d\n", "compute units", device->compute_units);
    printf("  %-15s%d\n", "largest group", device->largest_group);
    print_bytes("memory", device->memory_bytes);
    print_bytes("local memory", device->local_memory_bytes);
    print_bytes("cache", device->cache_bytes);
    printf("  %-15s%s\n", "fp64", device->fp64 ? "yes" : "no");
    printf("  %-15s%s\n", "64-bit atomics", device->atomics_64 ? "yes" : "no");
    print_notable(weft_device_at(index), device->backend);
    print_extensions(device->extensions);
}

static void print_backend(const char *backend)
{
    bool has_any = false;
    printf("  %-14s", backend);
    for (size_t d = 0; d < weft_device_count(); d++) {
        const weft_device_properties device = properties_at(d);
        if (strcmp(device.backend, backend) != 0) continue;
        printf("%s %s", has_any ? "" : " usable as", device.selector);
        has_any = true;
    }
    puts(has_any ? "" : " cannot be used");
}

static int print_text(void)
{
    const weft_device *chosen = default_device();
    for (size_t d = 0; d < weft_device_count(); d++) print_device(d, weft_device_at(d) == chosen);
    if (weft_unusable_count()) printf("Cannot be used:\n");
    for (size_t u = 0; u < weft_unusable_count(); u++) {
        const weft_unusable entry = unusable_at(u);
        printf("  %-15s%s%s%s\n", entry.backend, entry.name, *entry.name ? ": " : "", entry.reason);
        if (*entry.cure) printf("  %-15scure: %s\n", "", entry.cure);
    }
    printf("%sBack ends:\n", weft_unusable_count() ? "\n" : "");
    for (size_t b = 0; weft_backend_name(b); b++) print_backend(weft_backend_name(b));
    return 0;
}

/* A driver's strings need not be UTF-8, and JSON's must. */
static json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);
    if (!plain) return string;
    for (char *c = plain; *c; c++)
        if ((unsigned char)*c > 127) *c = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

static json_t *json_words(const char *words)
{
    json_t *list = json_array();
    for (size_t length; (length = strcspn(words += strspn(words, " "), " ")); words += length)
        json_array_append_new(list, json_stringn(words, length));
    return list;
}

static json_t *json_notable(const weft_device *device, const char *backend)
{
    json_t *all = json_object();
    for (int n = 0; n < NOTABLE; n++)
        if (strcmp(notable[n].backend, backend) == 0)
            json_object_set_new(all, notable[n].name,
                                json_boolean(weft_device_has_extension(device, notable[n].name)));
    return all;
}

static json_t *json_device(size_t index, bool is_default)
{
    const weft_device_properties properties = properties_at(index), *device = &properties;
    // clang-format off
    return json_pack("{ss ss so so so ss sb si si sI sI sI sb sb sb so so}",
                     "selector", device->selector,
                     "backend", device->backend,
                     "name", json_text(device->name),
                     "platform", json_text(device->platform),
                     "driver", json_text(device->driver),
                     "type", type_name(device->type),
                     "default", is_default,
                     "compute_units", device->compute_units,
                     "largest_group", device->largest_group,
                     "memory_bytes", (json_int_t)device->memory_bytes,
                     "local_memory_bytes", (json_int_t)device->local_memory_bytes,
                     "cache_bytes", (json_int_t)device->cache_bytes,
                     "fp64", device->fp64,
                     "atomics_64", device->atomics_64,
                     "host_memory", device->host_memory,
                     "extensions", json_words(device->extensions),
                     "has_extension", json_notable(weft_device_at(index), device->backend));
    // clang-format on
}

static json_t *json_unusable(const weft_unusable *entry)
{
    return json_pack("{ss so so so}", "backend", entry->backend, "name", json_text(entry->name),
                     "reason", json_text(entry->reason), "cure", json_text(entry->cure));
}

/* Its reason and cure are those of its first unusable entry, if it has no device. */
static json_t *json_backend(const char *backend)
{
    json_t *selectors = json_array();
    for (size_t d = 0; d < weft_device_count(); d++) {
        const weft_device_properties device = properties_at(d);
        if (strcmp(device.backend, backend) == 0)
            json_array_append_new(selectors, json_string(device.selector));
    }
    const bool is_usable = json_array_size(selectors) > 0;
    weft_unusable why = {.reason = "", .cure = ""};
    for (size_t u = weft_unusable_count(); !is_usable && u-- > 0;)
        if (strcmp(unusable_at(u).backend, backend) == 0) why = unusable_at(u);
    return json_pack("{ss sb so so so}", "name", backend, "usable", is_usable, "devices", selectors,
                     "reason", json_text(why.reason), "cure", json_text(why.cure));
}

static int print_json(void)
{
    const weft_device *chosen = default_device();
    json_t *devices = json_array(), *unusable = json_array(), *backends = json_array();
    int failed = 0;
    for (size_t d = 0; d < weft_device_count(); d++)
        failed |= json_array_append_new(devices, json_device(d, weft_device_at(d) == chosen));
    for (size_t u = 0; u < weft_unusable_count(); u++) {
        const weft_unusable entry = unusable_at(u);
        failed |= json_array_append_new(unusable, json_unusable(&entry));
    }
    for (size_t b = 0; weft_backend_name(b); b++)
        failed |= json_array_append_new(backends, json_backend(weft_backend_name(b)));
    json_t *all = json_pack("{ss so so so}", "version", weft_version(), "devices", devices,
                            "unusable", unusable, "backends", backends);
    failed = failed || json_dumpf(all, stdout, JSON_INDENT(2)) != 0;
    json_decref(all);
    fputs(failed ? "weft: cannot write the list of devices\n" : "\n", failed ? stderr : stdout);
    return failed;
}

int devices_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool json = false;
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'j') json = true;
    if (option == -1 && optind == argc) return json ? print_json() : print_text();
    if (option == -1) fprintf(stderr, "weft devices: unexpected argument \"%s\"\n", argv[optind]);
    fputs(usage_text, option == 'h' ? stdout : stderr);
    return option == 'h' ? 0 : 2;
}
