/* Selectors: from "cuda:1", "gpu,cpu" or nothing at all to a device.
 *
 * The whole list is read before any of it is tried, so that a misspelt fallback is found on the
 * machine that does not need it. */
#include <ctype.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/core/device.h"
#include "runtime/core/lock.h"
#include "support/text.h"

enum { CLASS_GPU = -1, CLASS_CPU = -2, BY_RANK = -1, MAX_CHOICES = 32, MAX_DIGITS = 9 };

struct choice {
    const char *text;
    int length;
    int backend; /* an index, or a class */
    long number;
};

/* Whether text[0 .. length) is a plain decimal number. */
static bool read_number(const char *text, size_t length, long *number)
{
    if (length == 0 || length > MAX_DIGITS || strspn(text, "0123456789") < length) return false;
    *number = strtol(text, NULL, 10);
    return true;
}

/* -1 if it has none. */
static long rank_in(const char *variable)
{
    const char *value = getenv(variable);
    long rank;
    if (!value || !*value) return -1;
    if (read_number(value, strlen(value), &rank)) return rank;
    log_warning("ignoring %s=\"%s\", which is not a rank", variable, value);
    return -1;
}

/* Slurm comes last: under mpirun inside an allocation, its variables are the launcher's own, which
 * is the first task of its node. PMIx gives only the rank in the whole job, which spreads ranks as
 * well if each node has a run of them. */
static long local_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                            "MV2_COMM_WORLD_LOCAL_RANK",
                                            "MPI_LOCALRANKID",
                                            "PALS_LOCAL_RANKID",
                                            "PMI_LOCAL_RANK",
                                            "FLUX_TASK_LOCAL_ID"};
    for (size_t v = 0; v < COUNT_OF(variables); v++) {
        const long rank = rank_in(variables[v]);
        if (rank >= 0) return rank;
    }
    const long task = rank_in("SLURM_LOCALID");
    if (task > 0) return task;
    const long rank = rank_in("PMIX_RANK");
    return rank > 0 && rank != rank_in("SLURM_PROCID") ? rank : 0;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static weft_status read_name(const char *text, size_t length, int *backend)
{
    *backend = is_word(text, length, "gpu") ? CLASS_GPU : CLASS_CPU;
    if (is_word(text, length, "gpu") || is_word(text, length, "cpu")) return WEFT_OK;
    struct text names = {""};
    for (*backend = 0; weft_backend_name(*backend); ++*backend) {
        if (is_word(text, length, weft_backend_name(*backend))) return WEFT_OK;
        text_add(&names, "%s, ", weft_backend_name(*backend));
    }
    return fail(WEFT_ERROR_INVALID, "\"%.*s\" is not a back end or class; the names are %sgpu, cpu",
                length < 64 ? (int)length : 64, text, names.string);
}

static weft_status read_choice(const char *text, size_t length, struct choice *choice)
{
    while (length && isspace((unsigned char)*text)) text++, length--;
    while (length && isspace((unsigned char)text[length - 1])) length--;
    *choice = (struct choice){.text = text, .length = (int)length, .number = BY_RANK};

    const char *colon = memchr(text, ':', length);
    const size_t name_length = colon ? (size_t)(colon - text) : length;
    TRY(read_name(text, name_length, &choice->backend));
    if (colon && !read_number(colon + 1, length - name_length - 1, &choice->number))
        return fail(WEFT_ERROR_INVALID, "a device's number must follow the colon, as in \"%.*s:0\"",
                    (int)name_length, text);
    return WEFT_OK;
}

static weft_status read_list(const char *selector, struct choice *choices, size_t *count)
{
    for (*count = 0; *count < MAX_CHOICES; selector++) {
        const size_t length = strcspn(selector, ",");
        TRY(read_choice(selector, length, &choices[(*count)++]));
        selector += length;
        if (!*selector) return WEFT_OK;
    }
    return fail(WEFT_ERROR_INVALID, "a list may have at most %d entries", MAX_CHOICES);
}

/* Which of a back end's devices are in the running. */
struct filter {
    int32_t type; /* or 0 for any */
    bool fp64;
};

static bool passes(const weft_device *device, struct filter filter)
{
    return (!filter.type || device->properties.type == filter.type) &&
           (!filter.fp64 || device->properties.fp64);
}

static long count_devices(const struct discovery *found, struct filter filter)
{
    long count = 0;
    for (const weft_device *device = found->devices; device; device = device->next)
        count += passes(device, filter);
    return count;
}

static weft_status pick(const struct discovery *found, struct filter filter, long number, bool open,
                        weft_device **out)
{
    const long count = count_devices(found, filter);
    if (number >= count)
        return fail(WEFT_ERROR_NO_DEVICE,
                    "there is no device %ld, as %s has only %ld and they count from 0; "
                    "`weft devices` lists them",
                    number, found->name, count);
    if (number == BY_RANK) number = count > 1 ? local_rank() % count : 0;

    weft_device *device = found->devices;
    while (!passes(device, filter) || number-- > 0) device = device->next;
    TRY(open ? device_open(device) : device_check_alive(device));
    *out = device;
    return WEFT_OK;
}

static void add_refusal(struct text *text, const weft_unusable *unusable)
{
    text_add(text, "%s%s%s", unusable->name, *unusable->name ? ": " : "", unusable->reason);
    if (*unusable->cure) text_add(text, " (%s)", unusable->cure);
}

static void add_why_none(struct text *text, const struct discovery *found)
{
    if (!found->refusals) text_add(text, "it has no such device here");
    for (const struct refusal *refusal = found->refusals; refusal; refusal = refusal->next) {
        add_refusal(text, &refusal->unusable);
        if (refusal->next) text_add(text, "; ");
    }
}

static int backend_index(const char *name)
{
    int index = 0;
    while (strcmp(weft_backend_name(index), name) != 0) index++;
    return index;
}

/* The back ends that may have GPUs come before the first that runs on the host. */
static int first_host_backend(void)
{
    return backend_index("openmp");
}

/* One GPU often shows under two back ends, so a class means the best back end that has any. */
static weft_status choose_in_class(int class, long number, bool open, weft_device **out)
{
    const struct filter filter = {.type = class == CLASS_GPU ? WEFT_DEVICE_GPU : WEFT_DEVICE_CPU};
    const int host = first_host_backend();
    struct text why = {""};
    for (int b = class == CLASS_GPU ? 0 : host;
         class == CLASS_GPU ? b < host : !!weft_backend_name(b); b++) {
        const struct discovery *found = backend_discover(b);
        if (count_devices(found, filter)) return pick(found, filter, number, open, out);
        if (!found->backend) continue;
        text_add(&why, "; %s: ", found->name);
        add_why_none(&why, found);
    }
    return fail(WEFT_ERROR_NO_DEVICE, "no back end has a usable one%s", why.string);
}

static weft_status check_has_devices(const struct discovery *found)
{
    if (found->devices) return WEFT_OK;
    struct text why = {""};
    add_why_none(&why, found);
    return fail(WEFT_ERROR_NO_DEVICE, "%s", why.string);
}

static weft_status choose(const struct choice *choice, bool open, weft_device **out)
{
    if (choice->backend < 0) return choose_in_class(choice->backend, choice->number, open, out);
    const struct discovery *found = backend_discover(choice->backend);
    TRY(check_has_devices(found));
    /* Ranks spread over the GPUs, and not onto a CPU that the same back end lists after them. */
    const int32_t type = choice->number == BY_RANK ? found->devices->properties.type : 0;
    return pick(found, (struct filter){.type = type}, choice->number, open, out);
}

static weft_status choose_from_list(const char *selector, bool open, weft_device **out)
{
    struct choice choices[MAX_CHOICES];
    size_t count;
    TRY(read_list(selector, choices, &count));

    struct text why = {""};
    weft_status status = WEFT_OK;
    for (size_t c = 0; c < count; c++) {
        status = choose(&choices[c], open, out);
        if (status == WEFT_OK && c > 0)
            log_warning("falling back to %s: %s", (*out)->properties.selector, why.string);
        if (status == WEFT_OK) return WEFT_OK;
        text_separate(&why, "; ");
        text_add(&why, "%.*s cannot be used: %s", choices[c].length, choices[c].text,
                 weft_error_message());
    }
    return fail(count > 1 ? WEFT_ERROR_NO_DEVICE : status, "%s", why.string);
}

static void add_gpus_passed_over(struct text *why, const struct discovery *found)
{
    for (const struct refusal *refusal = found->refusals; refusal; refusal = refusal->next) {
        if (!refusal->gpu_present) continue;
        text_add(why, "; %s: ", found->name);
        add_refusal(why, &refusal->unusable);
    }
    for (const weft_device *device = found->devices; device; device = device->next)
        if (device->properties.type == WEFT_DEVICE_GPU && !device->properties.fp64)
            text_add(why, "; %s: %s has no double precision", device->properties.selector,
                     device->properties.name);
}

/* From the back ends before `end`. */
static bool choose_gpu(int end, bool open, struct text *why, weft_device **out)
{
    const struct filter filter = {.type = WEFT_DEVICE_GPU, .fp64 = true};
    for (int b = 0; b < end; b++) {
        const struct discovery *found = backend_discover(b);
        if (count_devices(found, filter)) {
            if (pick(found, filter, BY_RANK, open, out) == WEFT_OK) return true;
            text_add(why, "; %s: %s", found->name, weft_error_message());
        }
        add_gpus_passed_over(why, found);
    }
    return false;
}

static void warn_of_gpus(const char *chosen, const struct text *why)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (why->string[0] && !atomic_flag_test_and_set(&warned))
        log_warning("using %s and passing over a GPU%s. Set WEFT_DEVICE to choose", chosen,
                    why->string);
}

static weft_status choose_default(bool open, weft_device **out)
{
    struct text why = {""};
    if (!choose_gpu(first_host_backend(), open, &why, out))
        TRY(choose_in_class(CLASS_CPU, BY_RANK, open, out));
    warn_of_gpus((*out)->properties.selector, &why);
    return WEFT_OK;
}

static bool machine_shows_gpu(void)
{
    static const char *const files[] = {"/dev/nvidiactl", "/dev/kfd", "/dev/dri", "/dev/dxg",
                                        "/dev/mali0"};
    for (size_t f = 0; f < COUNT_OF(files); f++)
        if (access(files[f], F_OK) == 0) return true;
    return false;
}

weft_device *device_find_gpu(void)
{
    struct text why = {""};
    weft_device *gpu = NULL;
    choose_gpu(machine_shows_gpu() ? first_host_backend() : backend_index("level-zero"), true, &why,
               &gpu);
    if (!process_is_exiting()) warn_of_gpus(gpu ? gpu->properties.selector : "the CPU", &why);
    return gpu;
}

static weft_status choose_by_selector(const char *selector, bool open, weft_device **out)
{
    const bool from_environment = !selector || !*selector;
    if (from_environment) selector = getenv("WEFT_DEVICE");
    if (!selector || !*selector) return choose_default(open, out);

    const weft_status status = choose_from_list(selector, open, out);
    if (status == WEFT_OK) return WEFT_OK;
    return fail(status, "%s\"%.200s\": %s", from_environment ? "WEFT_DEVICE=" : "selector ",
                selector, weft_error_message());
}

weft_status device_select(const char *selector, bool open, weft_device **out)
{
    struct saved_message message;
    message_save(&message);
    TRY(choose_by_selector(selector, open, out));
    message_restore(&message);
    return WEFT_OK;
}

weft_status devices_of_backend(const char *selector, weft_device **devices, weft_device **named)
{
    struct choice choice = {.backend = CLASS_GPU};
    if (selector && *selector && !strchr(selector, ','))
        TRY(read_choice(selector, strlen(selector), &choice));
    if (choice.backend < 0)
        return fail(WEFT_ERROR_INVALID,
                    "the selector must name one back end, as \"cuda\" and \"opencl:1\" do");
    const struct discovery *found = backend_discover(choice.backend);
    if (check_has_devices(found) != WEFT_OK)
        return fail(WEFT_ERROR_NO_DEVICE, "%s cannot be used: %s", found->name,
                    weft_error_message());
    *devices = found->devices;
    *named = NULL;
    return choice.number == BY_RANK ? WEFT_OK : choose(&choice, false, named);
}

weft_status weft_device_select(const char *selector, weft_device **out)
{
    TRY(check_result(__func__, out));
    return device_select(selector, false, out);
}
