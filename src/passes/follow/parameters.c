/* The hidden parameters. Each is named as the user would write it, for messages. Their attributes
 * are what the descriptor's walk is printed from:
 *
 *   hidden                     all of them
 *   symbol                     a global's address, with the global's other attributes
 *   from at low high record    a weft_abi_load, with `holder`, `sure` and `global`
 *   sources                    a pool, whose map, mask and shift come next. Source K has from_K,
 *                              first_K, last_K, step_K, stride_K and sure_K */
#include <inttypes.h>
#include <string.h>

#include <weft/abi.h>
#include <weft/abi_walk.h>

#include "analysis/objects.h"
#include "analysis/offsets.h"
#include "ir/writer.h"
#include "passes/follow/state.h"
#include "passes/passes.h"
#include "passes/thread_parameter.h"

enum { POINTER_BYTES = 8 };

/* ---- Names ---- */

static const char *subscript(arena *memory, offsets at, int64_t bytes)
{
    const bool is_one = at.last / bytes == at.first / bytes;
    return is_one ? arena_format(memory, "[%" PRId64 "]", at.first / bytes) : "[]";
}

static offsets within_element(offsets at, int64_t bytes)
{
    const int64_t first = at.first % bytes;
    if (at.last / bytes == at.first / bytes) return (offsets){first, at.last % bytes, at.step};
    return at.step % bytes ? (offsets){first, bytes - 1, at.step} : one_offset(first);
}

/* ".atoms.r[2]": the way to a part of some size. */
static const char *way_to(arena *memory, const ir_type *type, offsets at, int64_t bytes)
{
    if (type->kind == TYPE_ARRAY) {
        const int64_t each = type->element->bytes;
        return arena_format(memory, "%s%s", subscript(memory, at, each),
                            way_to(memory, type->element, within_element(at, each), bytes));
    }
    FOR_EACH(field, type->fields)
        if (at.first >= field->offset && at.first + bytes <= field->offset + field->type->bytes)
            return arena_format(
                memory, ".%s%s", field->name,
                way_to(memory, field->type, add_offsets(at, one_offset(-field->offset)), bytes));
    return "";
}

static const char *route_name(follower *f, route *r);

static const char *name_within(follower *f, route *holder, offsets at, int64_t bytes)
{
    arena *memory = f->unit->memory;
    const host_object *host = holder->host;
    const char *name = route_name(f, holder);
    if (host->kind == HOST_GLOBAL)
        return arena_format(memory, "%s%s", name, way_to(memory, host->var->type, at, bytes));
    const char *way = way_to(memory, ir_array_type(f->unit, host->element, 0), at, bytes);
    return strncmp(way, "[0].", 4) ? arena_format(memory, "%s%s", name, way)
                                   : arena_format(memory, "%s->%s", name, way + 4);
}

static const char *route_name(follower *f, route *r)
{
    const host_object *host = r->host;
    if (host->kind != HOST_STORED) return host->array ? host->array->name : host->var->name;
    const host_source *first = host->sources.items;
    if (!r->name)
        r->name = name_within(f, &f->routes[first->holder->index], first->at, POINTER_BYTES);
    return r->name;
}

/* ---- Making them ---- */

static bool is_taken(const follower *f, const char *name)
{
    FOR_EACH(each, f->kernel->function->parameters)
        if (!strcmp((*each)->name, name)) return true;
    return false;
}

static ir_var *add_hidden(follower *f, const char *name, const ir_type *type)
{
    while (is_taken(f, name)) name = arena_format(f->unit->memory, "%s'", name);
    ir_var *added = ir_add_parameter(f->unit, f->kernel->function, name, type);
    place_last_parameter(f->unit, f->kernel);
    ir_set_integer(f->unit, &added->attributes, "hidden", 1);
    LIST_PUSH(f->unit->memory, f->hidden, added);
    return added;
}

static int64_t offset_of_pointer(follower *f, route *r)
{
    return r->host->array ? r->host->array->offset : pointer_parameter(f, r)->offset;
}

/* The same number for structs of one type, and 0 for anything else. */
static int64_t record_number(const follower *f, const ir_type *type)
{
    FOR_EACH(each, f->points->host->all)
        if (type->kind == TYPE_RECORD && (*each)->element == type) return (*each)->index;
    return 0;
}

static ir_var *add_load(follower *f, const char *name, const ir_type *type, const target *place)
{
    ir_unit *unit = f->unit;
    route *holder = route_of(f, place->object);
    const host_object *host = holder->host;
    const int64_t from = offset_of_pointer(f, holder), at = place->at.first;
    const int64_t whole = host->kind == HOST_GLOBAL ? host->var->type->bytes : host->element->bytes;
    ir_var *added = add_hidden(f, name, type);
    ir_set_text(unit, &added->attributes, "holder", route_name(f, holder));
    ir_set_integer(unit, &added->attributes, "from", from);
    ir_set_integer(unit, &added->attributes, "at", at);
    if (host->kind == HOST_GLOBAL) ir_set_integer(unit, &added->attributes, "global", 1);
    ir_set_integer(unit, &added->attributes, "low", place->in_array ? 0 : at);
    ir_set_integer(unit, &added->attributes, "high", place->in_array ? whole : at + type->bytes);
    ir_set_integer(unit, &added->attributes, "record", record_number(f, host->element));
    return added;
}

static ir_var *add_global(follower *f, const route *r, const ir_type *type)
{
    const ir_var *global = r->host->var;
    const char *name = global->type->kind == TYPE_ARRAY
                           ? global->name
                           : arena_format(f->unit->memory, "&%s", global->name);
    ir_var *added = add_hidden(f, name, type);
    for (const ir_attribute *each = global->attributes; each; each = each->next) {
        ir_attribute *copy = arena_copy(f->unit->memory, each, sizeof *each);
        copy->next = added->attributes;
        added->attributes = copy;
    }
    return added;
}

ir_var *pointer_parameter(follower *f, route *r)
{
    r = pool_of(r);
    if (r->pointer) return r->pointer;
    arena *memory = f->unit->memory;
    const ir_type *type = ir_pointer_type(f->unit, r->host->element);
    const char *name = route_name(f, r);
    if (r->host->kind == HOST_GLOBAL) return r->pointer = add_global(f, r, type);
    if (!r->is_pooled) {
        const host_source *source = r->host->sources.items;
        return r->pointer =
                   add_load(f, name, type, &(target){&source->holder->object, .at = source->at});
    }
    r->pointer = add_hidden(f, name, type);
    r->map =
        add_hidden(f, arena_format(memory, "map of %s", name), ir_pointer_type(f->unit, &ir_u64));
    r->mask = add_hidden(f, arena_format(memory, "mask of %s", name), &ir_i64);
    r->shift = add_hidden(f, arena_format(memory, "shift of %s", name), &ir_u64);
    return r->pointer;
}

/* A parameter that is a pointer is an array on every target, so a raw one comes inside a struct. */
ir_expr *value_parameter(follower *f, const target *place, const ir_type *type, bool is_sure)
{
    ir_unit *unit = f->unit;
    route *holder = route_of(f, place->object);
    ir_var *var = NULL;
    FOR_EACH(known, f->values)
        if (known->holder == holder && known->at == place->at.first &&
            ir_type_equal(known->type, type))
            var = known->var;
    if (!var) {
        ir_type *wrapper = type->kind == TYPE_POINTER ? begin_record(unit, "raw", false) : NULL;
        if (wrapper) append_member(unit, wrapper, "pointer", type);
        var = add_load(f, name_within(f, holder, place->at, type->bytes), wrapper ? wrapper : type,
                       place);
        LIST_PUSH(unit->memory, f->values, (hoisted_value){holder, place->at.first, type, var});
    }
    if (is_sure) ir_set_integer(unit, &var->attributes, "sure", 1);
    ir_expr *value = ir_use(unit, var);
    return type->kind == TYPE_POINTER ? ir_member(unit, value, var->type->fields.items) : value;
}

/* ---- Where a pool's pointers lie ---- */

static void add_source(follower *f, route *r, int64_t from, offsets at, int64_t stride)
{
    const ir_attribute **list = &pool_of(r)->pointer->attributes;
    const int64_t count = ir_attribute_integer(*list, "sources");
    const struct {
        const char *name;
        int64_t value;
    } words[] = {{"from", from},    {"first", at.first}, {"last", at.last},
                 {"step", at.step}, {"stride", stride},  {"sure", !r->is_doubtful}};
    for (size_t k = 0; k < sizeof words / sizeof *words; k++)
        ir_set_integer(f->unit, list,
                       arena_format(f->unit->memory, "%s_%" PRId64, words[k].name, count),
                       words[k].value);
    ir_set_integer(f->unit, list, "sources", count + 1);
}

/* Such a struct may be allocated with room for more. */
static bool ends_in_one_element(const ir_type *type)
{
    return type->fields.count && type->fields.items[type->fields.count - 1].type->count == 1;
}

/* The offsets of `cells[i].near[k]` take in the struct's other members too, which its type sorts
 * out. Returns whether it could. */
static bool add_member_sources(follower *f, route *r, int64_t from, const host_source *source)
{
    const ir_type *element = source->holder->element;
    const offsets at = source->at;
    if (at.step < POINTER_BYTES || at.step >= element->bytes || ends_in_one_element(element))
        return false;
    const pointer_leaves leaves = pointer_leaves_of(f->points->memory, element);
    bool is_found = false;
    FOR_EACH(leaf, leaves) {
        offsets apart = subtract_offsets(leaf->at, at);
        if (!ir_type_equal(leaf->pointee, source->pointee) || !clip_offsets(&apart, 0, 1)) continue;
        add_source(f, r, from, leaf->at, at.last < element->bytes ? 0 : element->bytes);
        is_found = true;
    }
    r->is_doubtful = true;
    return is_found;
}

static void add_sources(follower *f, route *r)
{
    FOR_EACH(source, r->host->sources) {
        route *holder = &f->routes[source->holder->index];
        if (!holder->is_followed) continue;
        const int64_t from = offset_of_pointer(f, holder);
        const offsets at = source->at;
        r->is_doubtful |= r->host->sources.count > 1 || at.step != source->holder->element->bytes;
        if (add_member_sources(f, r, from, source)) continue;
        if (at.last < UNBOUNDED / 2)
            add_source(f, r, from, at, 0);
        else if (at.step >= POINTER_BYTES)
            add_source(f, r, from, one_offset(at.first % at.step), at.step);
        else
            add_source(f, r, from, one_offset(0), POINTER_BYTES);
    }
}

/* ---- Arrays ---- */

static bool is_mentioned(const ir_function *function, const ir_var *var)
{
    FOR_STATEMENTS(stmt, function->body)
        if (stmt_mentions(stmt, var)) return true;
    return false;
}

/* Whether the kernel's stores leave the pointers in an array of structs as they are. */
static bool keeps_pointers(const follower *f, route *r)
{
    const pointer_leaves leaves = pointer_leaves_of(f->points->memory, r->host->element);
    FOR_EACH(leaf, leaves)
        if (leaf->in_union) return false;
    for (route *other = f->routes; other < f->routes + f->points->host->all.count; other++)
        if (pool_of(other) == r &&
            (other->host->is_given_pointers || other->host->element != r->host->element))
            return false;
    return leaves.count && r->host->element->kind == TYPE_RECORD;
}

/* A footprint joins reads to writes, and knows nothing of `s->counts[bin]`. */
static void bound_writes(follower *f, ir_array *array, const route *r)
{
    int64_t low = UNBOUNDED, high = 0;
    FOR_EACH(used, f->effects.regions) {
        if (used->object != &r->host->object || !(used->uses & USE_WRITE)) continue;
        if (used->low < low) low = used->low;
        if (used->high > high) high = used->high;
    }
    if (r->is_pooled || array->element->kind != TYPE_RECORD || !high ||
        high > array->element->bytes || (r->host->kind != HOST_GLOBAL && !is_single(f, r)))
        return;
    ir_set_integer(f->unit, &array->attributes, "written_low", low);
    ir_set_integer(f->unit, &array->attributes, "written_high", high);
}

static void describe_array(follower *f, ir_array *array, route *r)
{
    const ir_attribute *origin = host_origin(r->host)->attributes;
    if (ir_is_loop(f->kernel) &&
        (ir_attribute_of(origin, "unvouched") || ir_attribute_of(origin, "thread_local")))
        ir_set_integer(f->unit, &array->attributes, "unvouched", 1);
    bound_writes(f, array, r);
    if (keeps_pointers(f, r)) ir_set_integer(f->unit, &array->attributes, "keeps_pointers", 1);
    if (is_single(f, r) && !r->is_pooled && !array->parameter->extents.count)
        ir_set_integer(f->unit, &array->attributes, "single", 1);
    if (record_number(f, array->element))
        ir_set_integer(f->unit, &array->attributes, "record", record_number(f, array->element));
}

static ir_array *add_array(follower *f, ir_var *var, const char *name, const char *origin)
{
    ir_array array = {name, var, var->offset, .element = var->type->element};
    ir_set_text(f->unit, &array.attributes, "origin", origin);
    LIST_PUSH(f->unit->memory, f->kernel->arrays, array);
    return &f->kernel->arrays.items[f->kernel->arrays.count - 1];
}

/* A pointer that only leads the host on is a number to the device. */
static void list_pointer(follower *f, route *r)
{
    ir_var *var = r->pointer;
    if (!r->is_pooled && !is_mentioned(f->kernel->function, var)) {
        var->type = &ir_u64;
        return;
    }
    const bool is_global = r->host->kind == HOST_GLOBAL;
    if (is_global && r->host->var->type->bytes)
        LIST_PUSH(
            f->unit->memory, var->extents,
            ir_integer(f->unit, &ir_i64, r->host->var->type->bytes / r->host->element->bytes));
    const char *origin = is_global ? "GLOBAL" : r->is_pooled ? "POOL" : "LOADED";
    describe_array(f, add_array(f, var, route_name(f, r), origin), r);
    if (r->is_pooled) add_array(f, r->map, r->map->name, "MAP");
}

void finish_parameters(follower *f)
{
    route *const end = f->routes + f->points->host->all.count;
    for (route *r = f->routes; r < end; r++)
        if (r->is_pooled && r->is_followed) pointer_parameter(f, r);
    for (route *r = f->routes; r < end; r++)
        if (r->is_pooled && r->is_followed) add_sources(f, r);
    FOR_EACH(each, f->hidden) {
        const ir_attribute *own = (*each)->attributes;
        (*each)->attributes = NULL; /* which helpers would get too */
        thread_parameter(f->unit, f->kernel->function, *each);
        (*each)->attributes = own;
    }

    int pools = 0;
    for (route *r = f->routes; r < end; r++)
        if (r->host->array) describe_array(f, (ir_array *)r->host->array, r);
    for (route *r = f->routes; r < end; r++) {
        if (r->pointer) list_pointer(f, r);
        pools += r->map != NULL;
    }
    const ir_function *function = f->kernel->function;
    if (f->kernel->arrays.count > WEFT_ABI_MAX_ARRAYS || pools > WEFT_ABI_MAX_POOLS)
        ir_error(f->unit, function->place,
                 "kernel '%s' reaches more than %d arrays, or %d tables of pointers; split it",
                 function->name, WEFT_ABI_MAX_ARRAYS, WEFT_ABI_MAX_POOLS);
}
