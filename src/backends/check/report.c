/* The messages of a kernel's faults. Each begins with the kernel, the source line and the item. */
#include <inttypes.h>

#include "backends/check/check.h"
#include "support/reduction.h"

static const char *verb_of(const weft_check_site *site)
{
    if (site->flags & WEFT_CHECK_ATOMIC) return "atomically updates";
    return site->flags & WEFT_CHECK_WRITES ? "writes" : "reads";
}

/* A NaN that was stored earlier is the earlier fault. */
static struct text begin(struct check_run *run, const weft_check_site *site, const char *verb)
{
    access_review_store(run);
    struct text text = {""};
    text_add(&text, "%s: %s:%" PRIu32 ": ", run->launch->kernel->name, site_text(run, site->file),
             site->line);
    clock_name(run, run->check.now, &text);
    text_add(&text, " %s ", verb);
    return text;
}

static _Noreturn void finish(struct check_run *run, const struct text *text)
{
    run_abandon(run, fail(WEFT_ERROR_CHECK, "%s", text->string));
}

static void add_title(const struct check_run *run, const struct object *object, struct text *text)
{
    if (object->array && is_programs_loop(run->launch))
        text_add(text, "\"%s\"", object->array->name);
    else if (object->array)
        text_add(text, "%s \"%s\"", array_noun(object->array), object->array->name);
    else
        text_add(text, "%s", site_text(run, object->site->name));
}

static int64_t element_at(const struct object *object, uintptr_t address)
{
    const int64_t byte = (int64_t)(address - object->origin);
    const int64_t size = object->element_bytes ? (int64_t)object->element_bytes : 1;
    return byte / size - (byte % size < 0);
}

/* An element within extents is given by its subscripts, and any other by its flat index. */
static void add_element(const struct check_run *run, const struct object *object, uintptr_t address,
                        struct text *text)
{
    const int rank =
        object->array && address - object->low < object->bytes ? object->array->rank : 0;
    int64_t subscripts[WEFT_ABI_MAX_RANK], element = element_at(object, address);
    for (int d = rank - 1; d > 0; element /= object->extents[d--])
        subscripts[d] = element % object->extents[d];
    text_add(text, "element [%" PRId64 "]", element);
    for (int d = 1; d < rank; d++) text_add(text, "[%" PRId64 "]", subscripts[d]);
    text_add(text, " of ");
    add_title(run, object, text);
}

void report_stray(struct check_run *run, const weft_check_site *site, const struct object *meant,
                  uintptr_t address, size_t bytes)
{
    struct text text = begin(run, site, verb_of(site));
    if (!meant) {
        text_add(&text, "out of bounds, through a pointer to no array or variable");
        finish(run, &text);
    }
    const uintptr_t end = meant->low + meant->bytes;
    const bool starts_within = address >= meant->low && address < end;
    add_element(run, meant, starts_within && bytes > 1 ? end : address, &text);
    if (!meant->origin)
        text_add(&text, ", which is NULL");
    else
        text_add(&text, ", which is out of bounds: %s elements [%" PRId64 ", %" PRId64 ")",
                 meant->array && !meant->array->rank ? "its buffer has" : "it has",
                 element_at(meant, meant->low), element_at(meant, end));
    finish(run, &text);
}

void report_subscript(weft_check *check, uint32_t number, uint32_t position, int64_t subscript,
                      int64_t extent, const void *base)
{
    struct check_run *run = run_of(check);
    const weft_check_site *site = &run->table.sites[number];
    const struct object *meant = site->array >= 0 ? &run->arrays[site->array] : NULL;
    if (base) {
        const struct object *holder =
            object_find(run, site, (uintptr_t)base, (uintptr_t)base, 1, &meant);
        if (holder) meant = holder;
    }
    struct text text = begin(run, site, verb_of(site));
    if (meant)
        add_title(run, meant, &text);
    else
        text_add(&text, "%s", site->name ? site_text(run, site->name) : "an array");
    text_add(&text,
             " out of bounds: subscript %" PRIu32 " is %" PRId64 ", but its extent is %" PRId64,
             position, subscript, extent);
    finish(run, &text);
}

/* Says which other parameters are the same memory, since the other item may have used one. */
static void add_aliases(const struct check_run *run, const struct object *object, uintptr_t address,
                        struct text *text)
{
    for (size_t a = 0; a < run->array_count; a++) {
        const struct object *other = &run->arrays[a];
        if (other == object || address - other->low >= other->bytes) continue;
        text_add(text, " (also ");
        add_element(run, other, address, text);
        text_add(text, ")");
    }
}

void report_race(struct check_run *run, const weft_check_site *site, const struct object *object,
                 uintptr_t address, uint32_t cell)
{
    const bool is_same_group = run->groups && cell >= run->group_start;
    struct text text = begin(run, site, verb_of(site));
    add_element(run, object, address, &text);
    add_aliases(run, object, address, &text);
    text_add(&text, ", which ");
    clock_name(run, cell, &text);
    const bool was_written = cell & (is_same_group ? WRITTEN_IN_LOOP : WRITTEN_IN_GROUP);
    const bool has_atomics = !object->array || (object->array->access & WEFT_ABI_ATOMIC);
    text_add(&text, " %s: a race. %s",
             was_written   ? "wrote"
             : has_atomics ? "read or updated atomically"
                           : "read",
             is_programs_loop(run->launch)
                 ? "Make it private, or use a reduction, an atomic or a second array"
             : is_same_group ? "Use an atomic, or split the item loop in two"
                             : "Use an atomic, a reduction or a second array");
    finish(run, &text);
}

void report_unwritten(struct check_run *run, const weft_check_site *site,
                      const struct object *object, uintptr_t address)
{
    struct text text = begin(run, site, site->flags & WEFT_CHECK_ATOMIC ? verb_of(site) : "reads");
    add_element(run, object, address, &text);
    text_add(&text, " before any write%s", object->array ? " since its buffer was discarded" : "");
    finish(run, &text);
}

void report_nan(struct check_run *run, const weft_check_site *site, const struct object *object,
                uintptr_t address)
{
    struct text text = begin(run, site, "stores a NaN in");
    add_element(run, object, address, &text);
    finish(run, &text);
}

void report_reduced_nan(weft_check *check, uint32_t number)
{
    struct check_run *run = run_of(check);
    const weft_check_site *site = &run->table.sites[number];
    struct text text = begin(run, site, "reduces a NaN into");
    text_add(&text, "%s", site_text(run, site->name));
    finish(run, &text);
}

void report_division(weft_check *check, uint32_t site, int64_t divisor)
{
    struct check_run *run = run_of(check);
    struct text text = begin(run, &run->table.sites[site], "makes an integer");
    text_add(&text, divisor ? "division that overflows: its type's least value by -1"
                            : "division by zero");
    finish(run, &text);
}
