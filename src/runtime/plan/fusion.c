/* Which neighbouring launches of a graph may run as one.
 *
 * A fused run lets each item go through all its kernels without waiting for any other item. That is
 * the same as running them one by one if, wherever two of the kernels share bytes that one writes,
 * those bytes belong to a single item, and to the same one in both. The proof uses the addresses
 * that were really passed, so overlapping and offset arrays are judged as they are. */
#include "runtime/plan/graph.h"
#include "runtime/queue/footprint.h"
#include "support/range.h"
#include "support/text.h"

/* Longer runs gain little and compile slowly. The limit also keeps planning linear. */
enum { LONGEST_RUN = 32 };

/* One array of one launch. */
struct access {
    const struct work *work;
    const weft_abi_array *array;
    const weft_abi_footprint *footprint;
    const struct operand *operand;
};

static struct access access_of(const struct work *work, size_t index)
{
    return (struct access){work, &work->launch.kernel->arrays[index],
                           &work->launch.footprint[index], &work->operands[index]};
}

static bool same_windows(struct access a, struct access b)
{
    const uintptr_t at_a = (uintptr_t)a.operand->pointer, at_b = (uintptr_t)b.operand->pointer;
    for (int d = 0; d < a.work->launch.range.dimensions; d++)
        if (a.footprint->stride[d] != b.footprint->stride[d]) return false;
    return at_a + (uintptr_t)a.footprint->low == at_b + (uintptr_t)b.footprint->low &&
           at_a + (uintptr_t)a.footprint->high == at_b + (uintptr_t)b.footprint->high;
}

/* What is wrong with these two in one run, or NULL. */
static const char *hazard(struct access earlier, struct access later)
{
    if (!earlier.operand->writes && !later.operand->writes) return NULL;
    if (!spans_overlap(earlier.operand->touched, later.operand->touched)) return NULL;
    if (earlier.array->reduction || later.array->reduction)
        return "a reduction's result is there only when all items are done";
    if (!(earlier.footprint->flags & later.footprint->flags & WEFT_ABI_AFFINE))
        return "the subscripts do not show which item touches which element";
    if (!same_windows(earlier, later) ||
        !footprint_is_private(earlier.footprint, &earlier.work->launch.range))
        return "one item may touch what another writes";
    return NULL;
}

static void find_hazard(const struct work *earlier, const struct work *later, struct text *why)
{
    for (size_t b = 0; b < later->operand_count; b++)
        for (size_t a = 0; a < earlier->operand_count; a++) {
            const struct access first = access_of(earlier, a), second = access_of(later, b);
            const char *reason = hazard(first, second);
            if (!reason) continue;
            text_add(why, "its \"%s\" overlaps \"%s\" of %s, and %s", second.array->name,
                     first.array->name, earlier->name, reason);
            return;
        }
}

/* What makes this work run alone, or NULL. */
static const char *why_alone(const struct work *work)
{
    if (work->kind != WORK_LAUNCH) return "is not a kernel";
    const uint32_t flags = work->launch.kernel->flags;
    if (flags & WEFT_ABI_GROUPS) return "has work-groups";
    if (flags & WEFT_ABI_ASSERTS) return "has an assert";
    return flags & WEFT_ABI_PRINTS ? "prints" : NULL;
}

/* Says why nodes[index] cannot join the run that starts at `first`, or says nothing. */
static void judge(const struct node *nodes, size_t first, size_t index, struct text *why)
{
    const struct work *work = nodes[index].work, *head = nodes[first].work;
    if (index == 0)
        text_add(why, "it is the first");
    else if (why_alone(work))
        text_add(why, "it %s", why_alone(work));
    else if (why_alone(head))
        text_add(why, "%s %s", head->name, why_alone(head));
    else if (!ranges_are_equal(&work->launch.range, &head->launch.range))
        text_add(why, "its range differs from that of %s", nodes[index - 1].work->name);
    else if (index - first == LONGEST_RUN)
        text_add(why, "a fused run has at most %d launches", LONGEST_RUN);
    else
        for (size_t n = index; n > first && !why->string[0]; n--)
            find_hazard(nodes[n - 1].work, work, why);
}

weft_status fusion_plan(struct node *nodes, size_t count)
{
    struct text why;
    for (size_t index = 0, first = 0; index < count; index++) {
        free(nodes[index].apart);
        nodes[index].apart = NULL;
        why.string[0] = '\0';
        judge(nodes, first, index, &why);
        if (!why.string[0]) continue;
        first = index;
        nodes[index].apart = strdup(why.string);
        if (!nodes[index].apart) return fail_out_of_memory();
    }
    return WEFT_OK;
}
