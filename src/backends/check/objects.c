/* What a kernel's pointers may point into: its arrays, and the variables whose addresses it takes.
 *
 * Kernels do not recurse, so a variable has one life at a time and one object for all its lives.
 * Nothing says when a life ends; an object lasts until another variable takes some of its bytes. */
#include "backends/check/check.h"

enum { LARGEST_GRANULE_BYTES = 8 };

static void *allocate(struct check_run *run, size_t count, size_t bytes)
{
    void *memory = calloc(count + 1, bytes);
    if (memory) return memory;
    run_abandon(run, fail(WEFT_ERROR_MEMORY, "%s: cannot allocate %zu bytes for checking it",
                          run->launch->kernel->name, count * bytes));
}

/* ---- Shadows ---- */

static size_t misfit(const struct shadow *shadow, size_t bytes)
{
    return shadow->bytes > bytes ? shadow->bytes - bytes : bytes - shadow->bytes;
}

/* The one that last covered the nearest size, or in time each would grow to the largest. */
static struct shadow *take_shadow(struct check_run *run, size_t bytes)
{
    struct check_queue *queue = run->queue;
    if (run->shadows_used == queue->shadow_count) {
        struct shadow **grown = realloc(queue->shadows, (queue->shadow_count + 1) * sizeof *grown);
        if (!grown) run_abandon(run, fail_out_of_memory());
        queue->shadows = grown;
        grown[queue->shadow_count] = allocate(run, 0, sizeof **grown);
        queue->shadow_count++;
    }
    struct shadow **taken = &queue->shadows[run->shadows_used++];
    for (struct shadow **other = taken + 1; other < queue->shadows + queue->shadow_count; other++) {
        if (misfit(*other, bytes) >= misfit(*taken, bytes)) continue;
        struct shadow *better = *other;
        *other = *taken;
        *taken = better;
    }
    return *taken;
}

static unsigned shift_for(uintptr_t bits)
{
    return (unsigned)__builtin_ctzl(bits | LARGEST_GRANULE_BYTES);
}

static void cover(struct check_run *run, struct shadow *shadow, uintptr_t low, size_t bytes,
                  uintptr_t bits)
{
    const unsigned shift = shift_for(bits);
    const size_t count = (bytes >> shift) + 1;
    if (count > shadow->capacity) {
        free(shadow->cells);
        *shadow = (struct shadow){0};
        shadow->cells = allocate(run, count, sizeof *shadow->cells);
        shadow->capacity = count;
    }
    shadow->low = low;
    shadow->bytes = bytes;
    shadow->shift = shift;
}

/* Says which accesses may take the short path, after a change to the object or its shadow. */
static void measure_words(struct object *object)
{
    const struct shadow *shadow = object->shadow;
    const bool is_plain = !object->memory || !object->memory->written;
    object->cells = shadow ? shadow->cells + ((object->low - shadow->low) >> shadow->shift) : NULL;
    for (unsigned shift = 0; shift < WORD_SIZES; shift++) {
        const bool is_granule =
            !shadow || (shadow->shift == shift && (object->low - shadow->low) % (1U << shift) == 0);
        object->words[shift] = is_plain && is_granule ? object->bytes >> shift : 0;
    }
}

void shadow_refine(struct check_run *run, struct shadow *shadow, uintptr_t bits)
{
    const unsigned shift = shift_for(bits), split = shadow->shift - shift;
    const size_t count = (shadow->bytes >> shift) + 1;
    const uint32_t *coarse = shadow->cells;
    uint32_t *fine = count > shadow->capacity ? allocate(run, count, sizeof *fine) : shadow->cells;
    for (size_t c = count; c-- > 0;)
        if (fine[c] != coarse[c >> split]) fine[c] = coarse[c >> split];
    if (fine != coarse) {
        free(shadow->cells);
        shadow->cells = fine;
        shadow->capacity = count;
    }
    shadow->shift = shift;
    for (size_t a = 0; a < run->array_count; a++) measure_words(&run->arrays[a]);
    for (struct object *each = run->variables; each; each = each->next) measure_words(each);
}

static weft_check_settled all_of(const struct object *object)
{
    const size_t tail = LARGEST_GRANULE_BYTES - 1;
    return (weft_check_settled){object->low, object->bytes > tail ? object->bytes - tail : 0};
}

/* ---- Arrays ---- */

static struct object array_object(const struct check_run *run, size_t index)
{
    const weft_abi_array *array = &run->launch->kernel->arrays[index];
    const struct place place = run->launch->bindings[index].place;
    struct object object = {.birth = run->group_start,
                            .memory = place.memory,
                            .array = array,
                            .extents = run->launch->footprint[index].extents,
                            .element_bytes = array->element_bytes};
    if (!object.memory) return object;
    object.low = object.origin = (uintptr_t)object.memory->data + place.offset;
    if (array->reduction || !array->access) return object;
    object.low -= run->launch->bindings[index].before;
    object.bytes = run->launch->bindings[index].before + run->launch->bindings[index].after;
    return object;
}

static void add_parts(struct check_run *run, size_t index)
{
    const struct binding *binding = &run->launch->bindings[index];
    for (const struct pool_part *part = binding->parts; part < binding->parts + binding->part_count;
         part++) {
        struct object *object = &run->arrays[run->array_count++];
        *object = run->arrays[index];
        object->memory = part->place.memory;
        object->low = object->origin = (uintptr_t)object->memory->data + part->place.offset;
        object->bytes = part->bytes;
    }
}

static bool overlap(const struct object *a, uintptr_t low, size_t bytes)
{
    return a->bytes && bytes && a->low < low + bytes && low < a->low + a->bytes;
}

/* Arrays in one allocation share its cells, so that items race through any two of them. */
static void shadow_array(struct check_run *run, struct object *object)
{
    const struct object *const end = run->arrays + run->array_count;
    struct shadow *shared = NULL;
    bool may_race = false;
    for (const struct object *other = run->arrays; other < end; other++) {
        if (other->memory == object->memory && other->shadow) shared = other->shadow;
        may_race |=
            (other->array->access & WEFT_ABI_WRITES) && overlap(other, object->low, object->bytes);
    }
    if (!may_race) return;
    object->shadow = shared ? shared : take_shadow(run, object->memory->bytes);
    if (!shared)
        cover(run, object->shadow, (uintptr_t)object->memory->data, object->memory->bytes,
              object->element_bytes);
}

void objects_bind_arrays(struct check_run *run)
{
    const weft_abi_kernel *kernel = run->launch->kernel;
    size_t room = kernel->array_count;
    for (size_t a = 0; a < kernel->array_count; a++) room += run->launch->bindings[a].part_count;
    run->arrays = allocate(run, room, sizeof *run->arrays);
    run->array_count = kernel->array_count;
    for (size_t a = 0; a < kernel->array_count; a++) run->arrays[a] = array_object(run, a);
    for (size_t a = 0; a < kernel->array_count; a++) add_parts(run, a);
    for (struct object *object = run->arrays; object < run->arrays + run->array_count; object++) {
        shadow_array(run, object);
        measure_words(object);
        if (object < run->arrays + kernel->array_count && object->bytes && !object->shadow &&
            !object->memory->written)
            run->settled[object - run->arrays] = all_of(object);
    }
}

void objects_release(struct check_run *run)
{
    const struct launch *launch = run->launch;
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const weft_abi_array *array = &launch->kernel->arrays[a];
        const struct binding *binding = &launch->bindings[a];
        struct memory *memory = binding->place.memory;
        if (!memory || !(array->reduction || (array->access & WEFT_ABI_WRITES))) continue;
        if (array->reduction && memory->written)
            memory_mark_written(memory, binding->place.offset, binding->traffic);
        memory_tidy(memory);
    }
    free(run->arrays);
    for (struct object *next; run->variables; run->variables = next) {
        next = run->variables->next;
        free(run->variables);
    }
}

/* ---- Variables ---- */

static struct object *place_variable(struct check_run *run, uint32_t site, uintptr_t low,
                                     size_t bytes)
{
    struct object *object = run->slots[site].variable;
    if (!object) {
        object = run->slots[site].variable = allocate(run, 0, sizeof *object);
        object->site = &run->table.sites[site];
        object->element_bytes = object->site->bytes;
        object->next = run->variables;
        run->variables = object;
    }
    for (struct object *other = run->variables; other; other = other->next) {
        if (!overlap(other, low, bytes)) continue;
        other->low = other->bytes = 0;
        memset(other->words, 0, sizeof other->words);
    }
    object->low = object->origin = low;
    object->bytes = bytes;
    return object;
}

void *object_expose(weft_check *check, uint32_t site, const void *address, uint64_t bytes)
{
    const struct object *known = run_of(check)->slots[site].variable;
    if (!known || known->low != (uintptr_t)address || known->bytes != bytes)
        measure_words(place_variable(run_of(check), site, (uintptr_t)address, bytes));
    return (void *)address;
}

void object_declare(weft_check *check, uint32_t site, const void *address, uint64_t bytes)
{
    struct check_run *run = run_of(check);
    struct object *object = run->slots[site].variable;
    clock_advance(run);
    if (!object || object->low != (uintptr_t)address) {
        object = place_variable(run, site, (uintptr_t)address, bytes);
        if (!object->shadow) object->shadow = take_shadow(run, bytes);
        cover(run, object->shadow, object->low, bytes, object->element_bytes | object->low);
        object->starts_unwritten = !(object->site->flags & WEFT_CHECK_PRESET);
        measure_words(object);
    }
    object->birth = run->loop_start = check->now;
    object->written_bytes = object->starts_unwritten ? 0 : bytes;
}

weft_check_settled object_settle(weft_check *check, uint32_t site)
{
    struct object *object = run_of(check)->slots[site].variable;
    const unsigned shift = object->shadow->shift;
    size_t at = object->written_bytes;
    while (at < object->bytes && object->cells[at >> shift] >= object->birth) at += 1U << shift;
    object->written_bytes = at;
    return at < object->bytes ? (weft_check_settled){0} : all_of(object);
}

/* ---- Finding them ---- */

struct search {
    uintptr_t base, address;
    size_t bytes;
    bool is_direct;
    struct object *from_base; /* holds the access, and the base is in it or just past its end */
    struct object *holder;    /* holds the access */
    const struct object *owner, *nearest; /* holds the base; lies closest to the access */
};

static uintptr_t distance(const struct object *object, uintptr_t address)
{
    if (address < object->low) return object->low - address;
    return address - object->low < object->bytes ? 0 : address - object->low - object->bytes;
}

static void consider(struct search *s, struct object *object)
{
    const uintptr_t at = s->address - object->low, from = s->base - object->low;
    if (s->is_direct && (from || !object->site)) return;
    const bool holds = at < object->bytes && s->bytes <= object->bytes - at;
    if (holds) s->holder = object;
    if (holds && from <= object->bytes && (!s->from_base || s->base == object->origin))
        s->from_base = object;
    if (s->base == object->origin ? object->low || object->array
                                  : from < object->bytes && !s->owner)
        s->owner = object;
    if (object->bytes &&
        (!s->nearest || distance(object, s->address) < distance(s->nearest, s->address)))
        s->nearest = object;
}

struct object *object_find(struct check_run *run, const weft_check_site *site, uintptr_t base,
                           uintptr_t address, size_t bytes, const struct object **meant)
{
    struct search s = {base, address, bytes, .is_direct = site->flags & WEFT_CHECK_DIRECT};
    if (site->array >= 0 && run->arrays[site->array].origin == base) {
        consider(&s, &run->arrays[site->array]);
    } else {
        for (size_t a = 0; a < run->array_count; a++) consider(&s, &run->arrays[a]);
        for (struct object *object = run->variables; object; object = object->next)
            consider(&s, object);
    }
    *meant = s.owner ? s.owner : s.nearest;
    /* A base that lies outside everything, such as a - 1, is forgiven if the access does not. */
    return s.from_base || s.owner ? s.from_base : s.holder;
}
