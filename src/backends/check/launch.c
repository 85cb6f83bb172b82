/* Runs a kernel's instrumented entry. The shared CPU code does the cutting and the reductions, as
 * for the serial back end, on a stand-in for the kernel whose arrays are in the device's memory. */
#include <stdalign.h>

#include "backends/check/check.h"
#include "backends/cpu/events.h"

/* The stand-in's argument block, from which its entry finds the run. */
struct block {
    struct check_run *run;
    alignas(WEFT_ABI_SCRATCH_ALIGNMENT) char arguments[WEFT_ABI_MAX_ARGUMENT_BYTES];
};

void run_abandon(struct check_run *run, weft_status status)
{
    run->status = status;
    longjmp(run->escape, 1);
}

static void run_task(const weft_abi_task *task)
{
    const char *block = (const char *)task->arguments - offsetof(struct block, arguments);
    struct check_run *run = ((const struct block *)block)->run;
    if (run->status != WEFT_OK) return;
    if (setjmp(run->escape)) return;
    if (!run->arrays) objects_bind_arrays(run);
    run->launch->kernel->check->entry(task, &run->check);
    access_review_store(run);
}

static void ignore_nan(weft_check *check, uint32_t site)
{
    (void)check, (void)site;
}

static bool nans_are_wanted(void)
{
    const char *wanted = getenv("WEFT_CHECK_NAN");
    return wanted && *wanted && strcmp(wanted, "0") != 0;
}

static weft_status run_stand_in(struct check_run *run)
{
    const struct launch *launch = run->launch;
    int64_t elements[launch->kernel->array_count + 1];
    struct block block;
    block.run = run;
    if (launch->kernel->argument_bytes)
        memcpy(block.arguments, launch->arguments, launch->kernel->argument_bytes);
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const weft_abi_array *array = &launch->kernel->arrays[a];
        const struct place place = launch->bindings[a].place;
        const char *pointer =
            place.memory ? ((struct memory *)place.memory)->data + place.offset : NULL;
        memcpy(block.arguments + array->offset, &pointer, sizeof pointer);
        elements[a] =
            array->reduction ? (int64_t)(launch->bindings[a].traffic / array->element_bytes) : 0;
    }
    run->check.elements = elements;

    weft_abi_kernel kernel = *launch->kernel;
    for (int set = 0; set < WEFT_ABI_INSTRUCTION_SETS; set++) kernel.cpu[set] = run_task;
    struct launch stand_in = *launch;
    stand_in.kernel = &kernel;
    stand_in.arguments = block.arguments;
    const weft_status status = cpu_launch(run->queue->cpu, &stand_in, 1, NULL);
    run->check.elements = NULL;
    return status != WEFT_OK ? status : run->status;
}

static weft_status defer_assertion(const struct check_run *run)
{
    struct text text = {""};
    text_add(&text, "%s in ", weft_error_message());
    clock_name(run, run->check.now, &text);
    return assertion_keep(&run->queue->assertion, text.string);
}

static weft_status launch_one(struct check_queue *queue, const struct launch *launch)
{
    const bool watches_nans = nans_are_wanted();
    struct check_run run = {
        .check = {.ring = clock_ring,
                  .read = access_element,
                  .write = access_element,
                  .touch = access_bytes,
                  .expose = object_expose,
                  .declare = object_declare,
                  .settle = object_settle,
                  .begin_group = clock_begin_group,
                  .begin_items = clock_begin_items,
                  .end_items = clock_end_items,
                  .bad_subscript = report_subscript,
                  .bad_division = report_division,
                  .reduced_nan = watches_nans ? report_reduced_nan : ignore_nan},
        .watches_nans = watches_nans,
        .launch = launch,
        .queue = queue};
    launch->kernel->check->describe(&run.table);
    run.slots = malloc((run.table.site_count + 1) * (sizeof *run.slots + sizeof *run.met));
    if (!run.slots) return fail_out_of_memory();
    run.met = (struct object **)(run.slots + run.table.site_count);
    for (size_t s = 0; s < run.table.site_count; s++) {
        const weft_check_site *site = &run.table.sites[s];
        const bool is_named = site->array >= 0 || site->flags & WEFT_CHECK_DIRECT;
        run.met[s] = &run.nothing;
        run.slots[s] = (struct slot){.wanders = !is_named && !watches_nans};
    }
    run.check.settled = run.settled;
    access_offer_words(&run.check);

    clock_start(&run);
    weft_status status = run_stand_in(&run);
    if (status == WEFT_ERROR_ASSERT) status = defer_assertion(&run);
    queue->clock = run.check.now;
    objects_release(&run);
    free(run.group_starts);
    free(run.slots);
    return status;
}

/* Launches that may be fused may also run in turn, which keeps each fault with its own kernel. */
weft_status check_launch(void *queue, const struct launch *launches, size_t count, void *prepared)
{
    (void)prepared;
    for (size_t n = 0; n < count; n++) TRY(launch_one(queue, &launches[n]));
    return WEFT_OK;
}

weft_status check_dry_run(void *queue, const struct launch *launch, const struct host_copy *copies)
{
    const size_t count = launch->kernel->array_count;
    struct memory *memories = calloc(count, sizeof *memories);
    if (!memories) return fail_out_of_memory();
    struct binding bindings[count];
    for (size_t a = 0; a < count; a++) {
        memories[a] =
            (struct memory){copies[a].start, copies[a].bytes, .buffer_bytes = copies[a].bytes};
        bindings[a] = launch->bindings[a];
        if (copies[a].start) bindings[a].place = (struct place){&memories[a], copies[a].offset};
    }
    struct launch bound = *launch;
    bound.bindings = bindings;
    const weft_status status = launch_one(queue, &bound);
    free(memories);
    return status;
}
