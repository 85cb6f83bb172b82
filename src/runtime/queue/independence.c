/* Two different items have a first loop, from the outside in, at which they part. So the proof
 * takes one axis at a time, with those outside it the same, and shows of each pair of accesses that
 * it has no witness there. Whatever the search cannot decide counts against the launch. */
#include "runtime/queue/independence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <weft/weft.h>

#include "runtime/core/kernel.h"
#include "runtime/memory/pools.h"
#include "runtime/queue/overlaps.h"
#include "support/conflict.h"
#include "support/range.h"
#include "support/reduction.h"

enum { PAIR_BUDGET = 400, ANSWERS = 32 };

struct prover {
    const struct work *work;
    const weft_abi_plan *plan;
    const int64_t *values;
    struct space space;
    struct domain *domains;
    weft_abi_access *fields; /* the plan's, as they hold for this launch */
    struct placed_access *accesses;
    struct overlaps overlaps;
};

/* ---- Accesses ---- */

/* The arrays of a group are never compared with each other, and a row is not with other memory. */
static struct address resolve(const struct prover *p, const weft_abi_address *at, bool is_absolute)
{
    const struct launch *launch = &p->work->launch;
    const uintptr_t pointer =
        is_absolute && at->array >= 0
            ? (uintptr_t)array_pointer(&launch->kernel->arrays[at->array], launch->arguments)
            : 0;
    return (struct address){p->values + at->slopes, at->scale,
                            (wide)pointer + (wide)at->scale * p->values[at->base] + at->constant};
}

static struct interval values_of(struct space *space, const struct domain *domain,
                                 const struct address *address)
{
    const struct interval span = box_bounds(space, &domain->box, address->slopes);
    return (struct interval){address->start + address->scale * span.low,
                             address->start + address->scale * span.high};
}

static void check_assumption(struct prover *p, const weft_abi_assumption *assumed)
{
    const struct domain *domain = &p->domains[assumed->domain];
    if (domain->is_empty) return;
    struct space space = p->space;
    const struct address value = resolve(p, &assumed->value, false);
    const struct interval taken = values_of(&space, domain, &value);
    if (!space.lost && taken.low >= assumed->least && taken.high <= assumed->greatest) return;
    for (weft_abi_access *f = p->fields; f < p->fields + p->plan->accesses.count; f++) {
        if (f->at.array != assumed->value.array) continue;
        f->flags |= WEFT_ABI_ACCESS_ANYWHERE;
        f->domain = 0;
    }
}

static bool is_pooled(const struct prover *p, int64_t array)
{
    return array >= 0 && p->work->launch.kernel->arrays[array].origin == WEFT_ABI_POOL;
}

static void place_access(struct prover *p, int64_t k)
{
    const weft_abi_access *f = &p->fields[k];
    struct touch touch = {&p->domains[f->domain], .bytes = f->bytes};
    const bool is_known = !(f->flags & WEFT_ABI_ACCESS_ANYWHERE);
    const bool is_in_row = is_known && f->flags & WEFT_ABI_ACCESS_IN_ROW;
    if (is_known) touch.at = resolve(p, &f->at, !is_pooled(p, f->at.array));
    if (is_in_row) touch.row = resolve(p, &f->row, false);
    p->accesses[k] = (struct placed_access){f, touch};
    if (!is_pooled(p, f->at.array) || touch.domain->is_empty) return;
    struct space space = p->space;
    struct interval bytes = is_in_row ? values_of(&space, touch.domain, &touch.at) : ANY_BYTES;
    bytes.high += f->bytes - 1;
    overlaps_add_row_bytes(&p->overlaps, f->at.array, space.lost ? ANY_BYTES : bytes);
}

/* ---- Pairs ---- */

static int64_t promise_of(const struct prover *p, const weft_abi_access *f)
{
    const bool is_alone = f->at.array < 0 || overlaps_is_alone(&p->overlaps, f->at.array);
    return f->promised | (p->work->launch.owns_are_shared ? f->promised_if_shared : 0) |
           (is_alone ? f->promised_if_alone : 0);
}

static const char *name_of(const struct prover *p, int64_t array)
{
    return array < 0 ? "a private array" : p->work->launch.kernel->arrays[array].name;
}

static weft_status refuse(const struct prover *p, const weft_abi_access *store,
                          const weft_abi_access *other)
{
    const char *name = p->work->launch.kernel->name;
    if (store->at.array != other->at.array)
        return fail(WEFT_ERROR_INVALID,
                    "%s: its iterations may depend on each other: line %" PRId64
                    " writes '%s', which overlaps '%s' on line %" PRId64,
                    name, store->line, name_of(p, store->at.array), name_of(p, other->at.array),
                    other->line);
    const char *quote = store->at.array < 0 ? "" : "'";
    return fail(WEFT_ERROR_INVALID,
                "%s: its iterations may depend on each other: line %" PRId64
                " writes an element of %s%s%s that another may %s on line %" PRId64,
                name, store->line, quote, name_of(p, store->at.array), quote,
                other->flags & WEFT_ABI_ACCESS_WRITES ? "write" : "read", other->line);
}

static weft_status prove_pair(const struct prover *p, const struct placed_access *a,
                              const struct placed_access *b)
{
    const weft_abi_access *store = a->fields, *other = b->fields;
    const int64_t first = store->at.array, second = other->at.array;
    if (first != second && (first < 0 || second < 0 || !overlaps_meet(&p->overlaps, first, second)))
        return WEFT_OK;
    if (!accesses_clash(store, other) || a->touch.domain->is_empty || b->touch.domain->is_empty)
        return WEFT_OK;
    const int64_t indices = (1 << p->work->launch.kernel->dimensions) - 1;
    const int64_t doubted = (indices | (store->nest == other->nest ? store->nest_axes : 0)) &
                            ~(promise_of(p, store) & promise_of(p, other));
    if (doubted && first != second && (is_pooled(p, first) || is_pooled(p, second)))
        return refuse(p, store, other);
    for (int axis = 0; doubted >> axis; axis++) {
        if (!(doubted >> axis & 1)) continue;
        const struct question question = {
            p->space.axes, axis,
            axis < WEFT_ABI_INDEX_AXES ? (unsigned)p->plan->outer[axis] : (1U << axis) - 1,
            p->overlaps.changing, p->overlaps.rows_are_apart};
        int budget = PAIR_BUDGET;
        if (conflict_find(a, b, question, &budget) != WITNESS_NONE) return refuse(p, store, other);
    }
    return WEFT_OK;
}

static weft_status prove_all(struct prover *p)
{
    const struct launch *launch = &p->work->launch;
    const weft_abi_plan *plan = p->plan;
    const int64_t count = plan->accesses.count;
    domains_find(&p->space, plan, p->values, &launch->range, plan->guards.count, p->domains);
    if (p->space.lost || p->values[WEFT_ABI_LOST_ANY] ||
        range_items(&launch->range) > INT64_C(1) << 40)
        return fail(WEFT_ERROR_INVALID, "%s: its subscripts are too large to compare",
                    launch->kernel->name);
    if (plan->flags & WEFT_ABI_NUMBERS_ITEMS && range_items(&launch->range) >= UINT32_MAX)
        return fail(WEFT_ERROR_INVALID,
                    "%s: it has too many iterations to tell which is to hand back a value",
                    launch->kernel->name);
    memcpy(p->fields, PLAN_ROWS(plan, accesses, weft_abi_access),
           (size_t)count * sizeof *p->fields);
    for (int64_t k = 0; k < plan->assumptions.count; k++)
        check_assumption(p, PLAN_ROWS(plan, assumptions, weft_abi_assumption) + k);
    for (int64_t k = 0; k < count; k++) place_access(p, k);
    TRY(overlaps_find(&p->overlaps));
    if (p->overlaps.changing & plan->steady)
        return fail(WEFT_ERROR_INVALID, "%s: it may write the bounds of one of its inner loops",
                    launch->kernel->name);
    for (const struct placed_access *a = p->accesses; a < p->accesses + count; a++)
        for (const struct placed_access *b = p->accesses;
             b < p->accesses + count && a->fields->flags & WEFT_ABI_ACCESS_WRITES; b++)
            if (b >= a || !(b->fields->flags & WEFT_ABI_ACCESS_WRITES)) TRY(prove_pair(p, a, b));
    return WEFT_OK;
}

static weft_status prove(const struct work *work, const weft_abi_plan *plan, const int64_t *values)
{
    const size_t room = (size_t)plan->accesses.count + 1;
    struct prover p = {work,
                       plan,
                       values,
                       .domains = malloc((size_t)(plan->guards.count + 1) * sizeof *p.domains),
                       .fields = malloc(room * sizeof *p.fields),
                       .accesses = malloc(room * sizeof *p.accesses)};
    weft_status status = overlaps_begin(&p.overlaps, work);
    if (status == WEFT_OK)
        status = p.domains && p.fields && p.accesses ? prove_all(&p) : fail_out_of_memory();
    overlaps_end(&p.overlaps);
    free(p.domains);
    free(p.fields);
    free(p.accesses);
    return status;
}

/* ---- Answers ---- */

struct answer {
    size_t words;
    const char *refusal; /* NULL for a proof; it lies after the key */
    int64_t key[];
};

struct answers {
    struct answer *kept[ANSWERS];
    unsigned latest, oldest;
};

/* Appends all else that the answer depends on, and returns the end. Addresses matter only where
 * arrays may overlap. */
static int64_t *finish_key(const struct work *work, int64_t *key)
{
    const struct launch *launch = &work->launch;
    for (int d = 0; d < 3; d++) *key++ = launch->range.lo[d], *key++ = launch->range.hi[d];
    *key++ = launch->owns_are_shared;
    *key++ = work->pools ? (int64_t)pools_survey(work)->serial : 0;
    for (size_t a = 0; a < work->operand_count; a++) {
        if (!work->pools && !work->bindings[a].overlaps) continue;
        const struct operand *operand = &work->operands[a];
        *key++ = (int64_t)a;
        *key++ = (intptr_t)operand->pointer;
        *key++ = (int64_t)operand->touched.low;
        *key++ = (int64_t)operand->touched.high;
    }
    return key;
}

static const struct answer *recall(struct answers *answers, const int64_t *key, size_t words)
{
    for (unsigned k = 0; k < ANSWERS; k++) {
        const unsigned place = (answers->latest + k) % ANSWERS;
        const struct answer *known = answers->kept[place];
        if (!known || known->words != words || memcmp(known->key, key, words * sizeof *key) != 0)
            continue;
        answers->latest = place;
        return known;
    }
    return NULL;
}

static void remember(struct answers *answers, const int64_t *key, size_t words, const char *refusal)
{
    const size_t text_bytes = refusal ? strlen(refusal) + 1 : 0;
    struct answer *answer = malloc(sizeof *answer + words * sizeof *key + text_bytes);
    if (!answer) return;
    answer->words = words;
    answer->refusal = refusal ? memcpy(answer->key + words, refusal, text_bytes) : NULL;
    memcpy(answer->key, key, words * sizeof *key);
    answers->latest = answers->oldest++ % ANSWERS;
    free(answers->kept[answers->latest]);
    answers->kept[answers->latest] = answer;
}

weft_status launch_prove(const struct work *work)
{
    const struct launch *launch = &work->launch;
    struct answers **answers = &work->kernel_state->answers;
    if (!*answers && !(*answers = calloc(1, sizeof **answers))) return fail_out_of_memory();
    void *arguments = (void *)launch->arguments;
    const weft_abi_plan *plan =
        (const weft_abi_plan *)launch->kernel->proof(arguments, NULL, true, NULL);
    int64_t key[(size_t)plan->value_count + 8 + 4 * work->operand_count];
    launch->kernel->proof(arguments, NULL, true, key);
    const size_t words = (size_t)(finish_key(work, key + plan->value_count) - key);

    const struct answer *known = recall(*answers, key, words);
    if (known) return known->refusal ? fail(WEFT_ERROR_INVALID, "%s", known->refusal) : WEFT_OK;
    const weft_status status = prove(work, plan, key);
    if (status == WEFT_OK || status == WEFT_ERROR_INVALID)
        remember(*answers, key, words, status == WEFT_OK ? NULL : weft_error_message());
    return status;
}
