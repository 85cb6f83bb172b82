/* The points-to analysis's objects and frames, and loads and stores of the pointers in them. */
#include "analysis/objects.h"

#include <stb_ds.h>

#include "analysis/host_objects.h"
#include "analysis/offsets.h"

/* A helper gets at most MAX_FRAMES, or FEW_FRAMES once the kernel has MANY_FRAMES in all. */
enum { FEW_FRAMES = 8, MAX_FRAMES = 128, MANY_FRAMES = 2048 };
enum { MAX_SLOTS = 1024, POINTER_BYTES = 8 };

/* ---- Objects and frames ---- */

/* Good until the next call. */
static void **entry(points *p, const void *owner, const void *name)
{
    struct points_entry fresh = {{owner, name}, NULL};
    if (hmgeti(p->table, fresh.key) < 0) hmputs(p->table, fresh);
    return &hmgetp(p->table, fresh.key)->value;
}

static object *find_object(points *p, const void *name, object model)
{
    void **found = entry(p, model.frame, name);
    if (!*found) {
        model.id = p->object_count++;
        *found = arena_copy(p->memory, &model, sizeof model);
    }
    return *found;
}

object *object_of(frame *f, ir_var *var)
{
    if (var->storage == VAR_GLOBAL && f->points->host) return host_global(f->points, var);
    const object model = {.var = var,
                          .frame = var->storage == VAR_TABLE ? NULL : f,
                          .bytes = var->type->bytes > 0 ? var->type->bytes : UNBOUNDED};
    return find_object(f->points, var, model);
}

object *object_of_array(points *p, ir_array *array)
{
    if (p->host) return host_array(p, array);
    return find_object(p, array, (object){.array = array, .bytes = UNBOUNDED});
}

frame *frame_with(points *p, ir_function *function, size_t signature)
{
    typedef struct {
        int count;
        frame *newest;
    } family;
    const void *name = (const void *)(signature | 1); /* no node has an odd address */
    frame *known = *entry(p, function, name);
    if (known) return known;
    void **found = entry(p, NULL, function);
    if (!*found) *found = ARENA_NEW(p->memory, family);
    family *frames = *found;
    if (frames->count < (p->frame_count < MANY_FRAMES ? MAX_FRAMES : FEW_FRAMES)) {
        const frame callee = {.points = p, .function = function};
        frames->newest = arena_copy(p->memory, &callee, sizeof callee);
        frames->count++;
        p->frame_count++;
    }
    return *entry(p, function, name) = frames->newest;
}

size_t signature_of(int position, pointer_slots argument)
{
    size_t sum = 0;
    FOR_EACH(slot, argument) {
        int64_t words[] = {position,
                           slot->at.first,
                           slot->at.step,
                           slot->to.object->id,
                           slot->to.at.first,
                           slot->to.at.last,
                           slot->to.in_array + 2 * slot->to.is_raw};
        sum += stbds_hash_bytes(words, sizeof words, 0);
    }
    return sum;
}

void bind_call(frame *caller, const ir_expr *call, frame *callee)
{
    *entry(caller->points, caller, call) = callee;
}

frame *frame_of_call(frame *caller, const ir_expr *call)
{
    frame *known = *entry(caller->points, caller, call);
    return known ? known : frame_with(caller->points, call->function, 0);
}

/* ---- Memory ---- */

bool add_slot(points *p, pointer_slots *slots, pointer_slot slot)
{
    FOR_EACH(old, *slots)
        if (old->to.object == slot.to.object && same_offsets(old->at, slot.at) &&
            same_offsets(old->to.at, slot.to.at) && old->to.in_array == slot.to.in_array &&
            old->to.is_raw == slot.to.is_raw)
            return false;
    LIST_PUSH(p->memory, *slots, slot);
    return true;
}

void add_slots(points *p, pointer_slots *slots, pointer_slots more)
{
    FOR_EACH(slot, more) add_slot(p, slots, *slot);
}

void add_region(points *p, region r)
{
    effects *sink = p->sink;
    object *o = r.object;
    r.previous = o->seen_by == sink->serial ? o->newest : -1;
    for (int k = r.previous, tries = 0; k >= 0 && tries < 8; tries++) {
        region *old = &sink->regions.items[k];
        if (old->low == r.low && old->high == r.high && old->uses == r.uses) return;
        k = old->previous;
    }
    o->seen_by = sink->serial;
    o->newest = sink->regions.count;
    LIST_PUSH(p->memory, sink->regions, r);
}

void use_places(points *p, pointer_slots places, int64_t bytes, unsigned uses)
{
    if (!p->sink) return;
    FOR_EACH(place, places) {
        const target *t = &place->to;
        const bool replaces = uses == USE_WRITE && !t->in_array;
        const int64_t high = bytes < 0 || t->object->array ? t->object->bytes : t->at.last + bytes;
        add_region(p,
                   (region){t->object, t->at.first, high, uses | (replaces ? USE_REPLACE : 0), 0});
    }
}

pointer_slots load_elements(points *p, pointer_slots places, const ir_type *element, int64_t bytes)
{
    use_places(p, places, bytes, USE_READ);
    pointer_slots value = {0};
    if (p->host) value = stored_pointers(p, places, element, bytes);
    FOR_EACH(place, places)
        FOR_EACH(slot, place->to.object->contents) {
            offsets at = subtract_offsets(slot->at, place->to.at);
            if (clip_offsets(&at, 1 - POINTER_BYTES, bytes < 0 ? UNBOUNDED : bytes))
                add_slot(p, &value, (pointer_slot){at, slot->to});
        }
    return value;
}

void store_slots(points *p, pointer_slots places, int64_t bytes, pointer_slots value, ir_place at)
{
    use_places(p, places, bytes, USE_WRITE);
    FOR_EACH(place, places)
        FOR_EACH(slot, value) {
            object *o = place->to.object;
            if (o->array) p->exported = at;
            pointer_slot stored = {add_offsets(place->to.at, slot->at), slot->to};
            if (o->host) o->host->is_given_pointers = true;
            if (o->host && !may_be_stored(o, &stored)) continue;
            stored.to.is_raw |= o->host != NULL;
            if (o->array || !clip_offsets(&stored.at, 1 - POINTER_BYTES, o->bytes)) continue;
            if (o->contents.count > MAX_SLOTS) {
                stored.at = spread_offsets(one_offset(0), 1, o->bytes);
                stored.to.at = spread_offsets(one_offset(0), 1, stored.to.object->bytes);
            }
            p->changed |= add_slot(p, &o->contents, stored);
        }
}

/* Most leaks are only the blur of an array of structs. Among the host's objects they would hide
 * every path, so there they reach only the members and elements of the kernel's own variables. */
static bool may_be_leaked(const points *p, pointer_slots places)
{
    FOR_EACH(place, places) {
        const ir_var *var = place->to.object->var;
        if (var && var->type->kind != TYPE_POINTER) return true;
    }
    return !p->host;
}

pointer_slots load_typed(points *p, pointer_slots places, const ir_type *type)
{
    const pointer_slots found = load_elements(p, places, type, type->bytes);
    if (type->kind == TYPE_RECORD) return found;
    pointer_slots value = {0};
    FOR_EACH(slot, found) {
        const pointer_slot plain = {.to = {slot->to.object, slot->to.at, slot->to.in_array}};
        if (type->kind == TYPE_POINTER)
            add_slot(p, &value, plain);
        else if (!slot->to.is_raw && !is_null(&slot->to))
            p->changed |= add_slot(p, &p->leaked, plain);
    }
    if (type->kind == TYPE_POINTER && may_be_leaked(p, places)) add_slots(p, &value, p->leaked);
    return value;
}
