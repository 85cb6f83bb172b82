/* The objects behind the host's pointers. A list or a tree leads on for ever, so a pointer to a
 * struct that an earlier step has reached leads back to the same object. */
#include "analysis/host_objects.h"

#include <string.h>

#include "analysis/objects.h"
#include "analysis/offsets.h"

enum { MAX_DEPTH = 16 };

static void add_leaves(arena *memory, pointer_leaves *leaves, const ir_type *type, offsets at,
                       bool in_union)
{
    if (type->kind == TYPE_POINTER)
        LIST_PUSH(memory, *leaves, (pointer_leaf){at, type->element, in_union});
    if (type->kind == TYPE_ARRAY && type->count)
        add_leaves(
            memory, leaves, type->element,
            add_offsets(at, spread_offsets(one_offset(0), type->element->bytes, type->bytes)),
            in_union);
    FOR_EACH(field, type->fields)
        add_leaves(memory, leaves, field->type, add_offsets(at, one_offset(field->offset)),
                   in_union || type->is_union);
}

pointer_leaves pointer_leaves_of(arena *memory, const ir_type *type)
{
    pointer_leaves leaves = {0};
    add_leaves(memory, &leaves, type, one_offset(0), false);
    return leaves;
}

const ir_var *host_origin(const host_object *host)
{
    while (host->kind == HOST_STORED) host = host->sources.items[0].holder;
    return host->array ? host->array->parameter : host->var;
}

static host_object *add_object(points *p, host_object model)
{
    host_object *added = arena_copy(p->memory, &model, sizeof model);
    added->object = (object){.id = p->object_count++, .host = added, .bytes = UNBOUNDED};
    added->index = p->host->all.count;
    LIST_PUSH(p->memory, p->host->all, added);
    return added;
}

static bool find_cast(ir_expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_CONVERT && expr->type->kind == TYPE_POINTER &&
                      ir_holds_pointers(expr->type->element);
    return true;
}

void host_objects_begin(points *p)
{
    p->host = ARENA_NEW(p->memory, struct host_objects);
    const function_list functions =
        ir_functions_from(&(ir_unit){.memory = p->memory}, p->kernel->function);
    FOR_EACH(each, functions)
        ir_walk_block((*each)->body, &(ir_visitor){NULL, find_cast, &p->host->has_casts});
    add_object(p, (host_object){.kind = HOST_NULL, .element = &ir_void});
    FOR_EACH(parameter, p->kernel->function->parameters) {
        const pointer_leaves leaves = pointer_leaves_of(p->memory, (*parameter)->type);
        FOR_EACH(leaf, leaves) {
            if (!leaf->in_union) continue;
            host_object *behind = add_object(
                p,
                (host_object){.kind = HOST_IN_UNION, .element = leaf->pointee, .var = *parameter});
            add_slot(p, &object_of(p->root, *parameter)->contents,
                     (pointer_slot){leaf->at, {&behind->object, .is_raw = true}});
        }
    }
}

object *host_array(points *p, const ir_array *array)
{
    FOR_EACH(known, p->host->all)
        if ((*known)->array == array) return &(*known)->object;
    return &add_object(p,
                       (host_object){.kind = HOST_ARRAY, .element = array->element, .array = array})
                ->object;
}

object *host_global(points *p, const ir_var *var)
{
    const char *symbol = ir_attribute_text(var->attributes, "symbol");
    FOR_EACH(each, p->host->all) {
        host_object *known = *each;
        if (known->kind != HOST_GLOBAL ||
            (known->var != var &&
             strcmp(symbol, ir_attribute_text(known->var->attributes, "symbol")) != 0))
            continue;
        if (!known->var->type->bytes) known->var = var; /* it may give the length */
        return &known->object;
    }
    const ir_type *element = var->type->kind == TYPE_ARRAY ? var->type->element : var->type;
    return &add_object(p, (host_object){.kind = HOST_GLOBAL, .element = element, .var = var})
                ->object;
}

/* The object on the way to a holder that also stands for what its pointers lead to, or NULL. */
static host_object *earlier_step(host_object *holder, const ir_type *pointee)
{
    int depth = 0;
    for (host_object *h = holder; h->kind == HOST_STORED; h = h->sources.items[0].holder, depth++)
        if (pointee->kind == TYPE_RECORD && h->element == pointee) return h;
    return depth < MAX_DEPTH ? NULL : holder;
}

static host_object *object_behind(points *p, host_source source)
{
    clip_offsets(&source.at, 0, UNBOUNDED);
    FOR_EACH(known, p->host->all)
        FOR_EACH(old, (*known)->sources)
            if (old->holder == source.holder && same_offsets(old->at, source.at) &&
                ir_type_equal(old->pointee, source.pointee))
                return *known;
    host_object *found = earlier_step(source.holder, source.pointee);
    if (!found)
        found = add_object(p, (host_object){.kind = HOST_STORED, .element = source.pointee});
    LIST_PUSH(p->memory, found->sources, source);
    return found;
}

/* An array of numbers seems to only where the analysis has blurred two pointers. */
static bool may_hold_pointers(const points *p, const host_object *holder)
{
    return holder->kind != HOST_NULL && (p->host->has_casts || holder->element == &ir_void ||
                                         ir_holds_pointers(holder->element));
}

pointer_slots stored_pointers(points *p, pointer_slots places, const ir_type *element,
                              int64_t bytes)
{
    pointer_slots value = {0};
    FOR_EACH(place, places) {
        host_object *holder = place->to.object->host;
        if (!holder || !may_hold_pointers(p, holder)) continue;
        const ir_type *type = element == &ir_void ? holder->element : element;
        const pointer_leaves leaves = pointer_leaves_of(p->memory, type);
        FOR_EACH(leaf, leaves) {
            offsets at = leaf->at;
            if (bytes != type->bytes)
                at = add_offsets(at, spread_offsets(one_offset(0), type->bytes, UNBOUNDED));
            if (!clip_offsets(&at, 0, bytes < 0 ? UNBOUNDED : bytes)) continue;
            host_object *behind = object_behind(
                p, (host_source){holder, add_offsets(place->to.at, at), leaf->pointee});
            add_slot(p, &value, (pointer_slot){at, {&behind->object, .is_raw = true}});
        }
    }
    return value;
}

pointer_slots null_pointers(points *p, const ir_type *type, bool fills)
{
    pointer_slots value = {0};
    if (!p->host || !ir_holds_pointers(type)) return value;
    const offsets at = fills ? spread_offsets(one_offset(0), 1, UNBOUNDED) : one_offset(0);
    add_slot(p, &value, (pointer_slot){at, {.object = &p->host->all.items[0]->object}});
    return value;
}

bool may_be_stored(const object *holder, const pointer_slot *stored)
{
    const host_object *host = stored->to.object->host;
    if (!host) return false;
    FOR_EACH(source, host->sources)
        if (source->holder == holder->host && source->at.first == stored->at.first &&
            source->at.step == stored->at.step && source->at.last >= UNBOUNDED / 2)
            return false;
    return host->kind == HOST_STORED || host->kind == HOST_IN_UNION;
}
