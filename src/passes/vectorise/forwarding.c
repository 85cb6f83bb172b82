/* What memory is known to hold. A load takes the value that an earlier load or store had, and a
 * store that is overwritten unread is dropped. The C compiler cannot do that for strided accesses,
 * which are dear, and takes long to do it for large arrays of vectors. */
#include <string.h>

#include "passes/vectorise/state.h"

enum { MOST_KNOWN = 160 };

/* Whether each lane's second place lies a known number of bytes after its first. */
static bool find_distance(vectoriser *v, const memory_place *a, const memory_place *b,
                          int64_t *bytes)
{
    return a->lanes == b->lanes && a->base && b->base && vec_is_same(a->stride, b->stride) &&
           vec_find_distance(v, a->base, b->base, bytes);
}

static bool is_same_place(vectoriser *v, const memory_place *a, const memory_place *b)
{
    int64_t bytes;
    return a->type == b->type && find_distance(v, a, b, &bytes) && !bytes;
}

/* Only within one lane, since no item touches what another writes. */
static bool may_meet(vectoriser *v, const memory_place *a, const memory_place *b)
{
    int64_t bytes;
    if (find_distance(v, a, b, &bytes)) return bytes < a->type->bytes && bytes > -b->type->bytes;
    return a->lanes == b->lanes &&
           (a->array == b->array || !is_global_array(a->array) || !is_global_array(b->array));
}

static bool is_open(const vectoriser *v, const region *made)
{
    const region *r = v->region;
    while (r && r != made) r = r->parent;
    return r;
}

static const value *mask_for(const vectoriser *v, const memory_place *place)
{
    return place->lanes ? v->item_mask : v->mask;
}

static void remember(vectoriser *v, const memory_place *place, const value *x, ir_stmt *store)
{
    if (!place->base) return;
    if (v->known.count == MOST_KNOWN)
        memmove(v->known.items, v->known.items + 1, --v->known.count * sizeof *v->known.items);
    LIST_PUSH(v->memory, v->known,
              (known_contents){*place, x, mask_for(v, place), v->region, store});
}

const value *vec_recall(vectoriser *v, const memory_place *place)
{
    FOR_EACH(known, v->known)
        if (is_same_place(v, &known->place, place) && is_open(v, known->region) &&
            (vec_is_same(known->mask, v->item_mask) || vec_is_same(known->mask, v->mask)))
            return known->value;
    return NULL;
}

const value *vec_note_load(vectoriser *v, const memory_place *place, const value *loaded)
{
    FOR_EACH(known, v->known)
        if (known->unread_store && may_meet(v, &known->place, place)) known->unread_store = NULL;
    remember(v, place, loaded, NULL);
    return loaded;
}

void vec_note_store(vectoriser *v, const memory_place *place, const value *stored)
{
    int kept = 0;
    FOR_EACH(known, v->known) {
        if (known->unread_store && known->region == v->region &&
            vec_is_same(known->mask, mask_for(v, place)) && is_same_place(v, &known->place, place))
            overwrite_stmt(known->unread_store, ir_new_stmt(v->unit, STMT_BLOCK, v->place));
        if (!may_meet(v, &known->place, place)) v->known.items[kept++] = *known;
    }
    v->known.count = kept;
    remember(v, place, stored, v->region->block->last);
}

void vec_keep_stores(vectoriser *v)
{
    FOR_EACH(known, v->known) known->unread_store = NULL;
}

void vec_forget_memory(vectoriser *v)
{
    v->known.count = 0;
    v->epoch++;
}
