/* Chooses which pointers the host follows for the kernel, and which values it loads.
 *
 * Such a value must not change during the launch. Writes that name it, or the same member of any
 * struct of its type, rule that out here; the launch looks for those through other names. A number
 * that is likely to live on a device is left there, since fetching it would stop the queue. A
 * program's loop has no such numbers, and reaches many scalars by their addresses. */
#include "analysis/offsets.h"
#include "passes/follow/state.h"

enum { POINTER_BYTES = 8, LARGEST_VALUE_BYTES = 1024, SMALL_ARRAY_BYTES = 4096 };

static int route_count(const follower *f)
{
    return f->points->host->all.count;
}

static bool is_raw(const pointer_slot *slot)
{
    return slot->to.is_raw && !is_null(&slot->to);
}

/* ---- Which pointers are followed ---- */

/* Pointers that meet must have one form, so if any is the device's, all are. */
static bool follow_together(follower *f, pointer_slots slots, bool raw_only)
{
    bool any = false, has_changed = false;
    for (int round = 0; round < 2; round++)
        FOR_EACH(slot, slots) {
            if (raw_only && !is_raw(slot)) continue;
            route *r = route_of(f, slot->to.object);
            any |= !r || r->is_followed;
            if (!any || !r || r->is_followed) continue;
            r->is_followed = has_changed = true;
        }
    return has_changed;
}

static void find_followed(follower *f)
{
    FOR_EACH(used, f->effects.regions)
        if (route_of(f, used->object)) route_of(f, used->object)->is_followed = true;
    FOR_EACH(slot, f->points->leaked)
        if (route_of(f, slot->to.object)) route_of(f, slot->to.object)->is_followed = true;
    for (bool again = true; again;) {
        again = false;
        FOR_EACH(both, f->comparisons) again |= follow_together(f, *both, false);
        FOR_EACH(b, f->bodies)
            FOR_EACH(s, (*b)->sites) again |= follow_together(f, s->pointers, true);
    }
}

route *route_loaded_by(const follower *f, const site *s)
{
    FOR_EACH(slot, s->pointers)
        if (is_raw(slot) && route_of(f, slot->to.object)->is_followed)
            return route_of(f, slot->to.object);
    return NULL;
}

/* ---- Which places keep their values ---- */

static bool meets(int64_t low, int64_t high, int64_t at, int64_t bytes)
{
    return low < at + bytes && at < high;
}

static bool may_write(const region *written, const host_object *holder, int64_t at, int64_t bytes)
{
    const host_object *other = written->object->host;
    if (!other || !(written->uses & USE_WRITE)) return false;
    if (other == holder) return meets(written->low, written->high, at, bytes);
    const ir_type *type = holder->element;
    if (type->kind != TYPE_RECORD || other->element != type ||
        (other->kind == HOST_GLOBAL && holder->kind == HOST_GLOBAL))
        return false;
    return written->high > type->bytes || at + bytes > type->bytes ||
           meets(written->low, written->high, at, bytes);
}

static bool is_steady(const follower *f, const host_object *holder, offsets at, int64_t bytes)
{
    if (at.step || holder->kind == HOST_IN_UNION || f->routes[holder->index].is_pooled)
        return false;
    FOR_EACH(written, f->effects.regions)
        if (may_write(written, holder, at.first, bytes)) return false;
    return true;
}

/* ---- Pools ---- */

static void refuse_site(follower *f, const site *s, const pointer_slot *slot)
{
    const route *r = route_of(f, slot->to.object);
    if (r && r->host->kind == HOST_IN_UNION)
        ir_error(f->unit, s->place,
                 "a kernel cannot follow a pointer in a union that it is given by value, as in "
                 "'%s'; pass the union's address, or use a struct",
                 r->host->var->name);
    else
        ir_error(f->unit, s->place,
                 "this pointer is sometimes one that came from the host inside a struct, and "
                 "sometimes one that the kernel assigned; copy it to a variable of its own first");
}

/* A site that may load the pointers of several objects needs one pool for them all. */
static void join_pools(follower *f, const site *s)
{
    route *first = route_loaded_by(f, s);
    if (!first) return;
    FOR_EACH(slot, s->pointers) {
        if (is_null(&slot->to)) continue;
        route *r = route_of(f, slot->to.object);
        if (!is_raw(slot) || r->host->kind == HOST_IN_UNION) {
            refuse_site(f, s, slot);
            return;
        }
        r->is_doubtful |= !s->is_sure || !s->is_dereferenced;
        if (pool_of(r) == pool_of(first)) continue;
        r->is_pooled = first->is_pooled = true;
        pool_of(r)->pool = pool_of(first);
    }
}

void choose_routes(follower *f)
{
    f->routes = ARENA_ARRAY(f->points->memory, route, route_count(f));
    for (int k = 0; k < route_count(f); k++) {
        host_object *host = f->points->host->all.items[k];
        f->routes[k] =
            (route){host, .is_followed = host->kind == HOST_ARRAY || host->kind == HOST_GLOBAL};
    }
    find_followed(f);
    FOR_EACH(b, f->bodies)
        FOR_EACH(s, (*b)->sites) join_pools(f, s);
    for (route *r = f->routes; r < f->routes + route_count(f); r++)
        FOR_EACH(source, r->host->sources)
            r->is_pooled |= r->host->sources.count > 1 ||
                            !is_steady(f, source->holder, source->at, POINTER_BYTES);
}

/* ---- Values ---- */

/* A struct that leads to others, or that another leads to, describes data rather than being it. */
static bool is_description(const host_object *host)
{
    return host->element->kind == TYPE_RECORD &&
           (host->kind == HOST_STORED || ir_holds_pointers(host->element));
}

/* The device needs those bytes in any case. */
static bool is_also_subscripted(const follower *f, const target *place, int64_t bytes)
{
    FOR_EACH(b, f->bodies)
        FOR_EACH(s, (*b)->sites)
            FOR_EACH(other, s->places)
                if (other->to.object == place->object && other->to.at.step &&
                    meets(other->to.at.first, other->to.at.last + s->type->bytes, place->at.first,
                          bytes))
                    return true;
    return false;
}

/* A pool's pointers are looked for only among the bytes that the device reads. */
static bool holds_pooled_pointers(const follower *f, const target *place, int64_t bytes)
{
    for (const route *r = f->routes; r < f->routes + route_count(f); r++)
        FOR_EACH(source, r->host->sources)
            if (r->is_pooled && r->is_followed && &source->holder->object == place->object &&
                meets(source->at.first, source->at.last + POINTER_BYTES, place->at.first, bytes))
                return true;
    return false;
}

const target *hoisted_place(const follower *f, const site *s)
{
    if (s->places.count != 1 || !s->places.items[0].to.object->host) return NULL;
    const target *place = &s->places.items[0].to;
    const host_object *host = place->object->host;
    const int64_t bytes = s->type->bytes;
    const bool is_wanted =
        host->kind == HOST_GLOBAL
            ? host->var->type->kind != TYPE_ARRAY ||
                  (host->var->type->bytes && host->var->type->bytes <= SMALL_ARRAY_BYTES)
            : is_description(host) || is_single(f, &f->routes[host->index]);
    return is_wanted && bytes <= LARGEST_VALUE_BYTES && s->type->alignment <= 8 &&
                   is_steady(f, host, place->at, bytes) && !is_also_subscripted(f, place, bytes) &&
                   !holds_pooled_pointers(f, place, bytes)
               ? place
               : NULL;
}

bool is_single(const follower *f, const route *r)
{
    FOR_EACH(used, f->effects.regions)
        if (used->object == &r->host->object && used->high > r->host->element->bytes) return false;
    return is_description(r->host) || ir_is_loop(f->kernel);
}
