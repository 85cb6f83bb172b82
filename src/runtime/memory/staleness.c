/* A mirror remembers the spans that it was last found ready to have read and written, so that a
 * steady loop looks at no block. */
#include "runtime/memory/staleness.h"

#include "runtime/memory/transfer.h"

/* The blocks whose old contents a use needs: those before and after what it overwrites. */
struct needed {
    struct run before, overwritten, after;
};

/* An exposed block always needs them, since what the device wrote is found by comparing. */
static struct needed needed_by(const struct use *use)
{
    const struct run touched = blocks_over(use->buffer, use->touched);
    struct run skipped = blocks_within(use->buffer, use->overwritten);
    if (skipped.first < skipped.end && bits_have(use->buffer->blocks->exposed, skipped.first))
        skipped.first++;
    if (skipped.first < skipped.end && bits_have(use->buffer->blocks->exposed, skipped.end - 1))
        skipped.end--;
    if (skipped.first == skipped.end || blocks_any(use->buffer, NULL, blocks_exposed, skipped))
        return (struct needed){.before = touched};
    return (struct needed){{touched.first, skipped.first}, skipped, {skipped.end, touched.end}};
}

static bool any_needed(const struct use *use, const struct mirror *mirror, block_set *set)
{
    const struct needed needed = needed_by(use);
    return blocks_any(use->buffer, mirror, set, needed.before) ||
           blocks_any(use->buffer, mirror, set, needed.after);
}

/* ---- On the host ---- */

static BLOCK_SET(not_the_hosts_alone)
{
    return buffer->blocks->unwritable[word] | blocks_mirrored(buffer, NULL, word);
}

static enum need need_on_host(const struct use *use)
{
    const struct buffer *buffer = use->buffer;
    if (any_needed(use, NULL, blocks_away)) return NEEDS_DATA;
    return blocks_any(buffer, NULL, blocks_unreadable, blocks_over(buffer, use->touched)) ||
                   blocks_any(buffer, NULL, not_the_hosts_alone, blocks_over(buffer, use->written))
               ? NEEDS_RIGHTS
               : NEEDS_NOTHING;
}

static weft_status refresh_host(const struct use *use)
{
    struct buffer *buffer = use->buffer;
    const struct needed needed = needed_by(use);
    const enum rights rights = rights_for(span_is_within(use->touched, use->written));
    TRY(transfer_home(buffer, needed.before, rights));
    TRY(transfer_home(buffer, needed.after, rights));
    return blocks_open(buffer, blocks_over(buffer, use->written), true);
}

/* ---- On a device ---- */

static BLOCK_SET(absent)
{
    (void)buffer;
    return ~mirror->current[word];
}

static bool is_steady(const struct use *use, const struct mirror *mirror)
{
    return span_is_within(use->touched, mirror->ready) &&
           span_is_within(use->written, mirror->owned);
}

static enum need need_on_device(const struct use *use, const struct mirror *mirror, bool inspects)
{
    struct buffer *buffer = use->buffer;
    if (is_steady(use, mirror)) return NEEDS_NOTHING;
    if (inspects) blocks_inspect(buffer, blocks_over(buffer, use->touched));
    if (any_needed(use, mirror, blocks_wanted)) return NEEDS_DATA;
    return any_needed(use, mirror, absent) || blocks_any(buffer, NULL, blocks_guarded_and_readable,
                                                         blocks_over(buffer, use->written))
               ? NEEDS_RIGHTS
               : NEEDS_NOTHING;
}

static weft_status refresh_device(const struct use *use, struct mirror *mirror)
{
    struct buffer *buffer = use->buffer;
    const struct needed needed = needed_by(use);
    TRY(transfer_out(buffer, mirror, needed.before));
    TRY(transfer_out(buffer, mirror, needed.after));
    return blocks_restrict(buffer, blocks_over(buffer, use->written), RIGHTS_NONE);
}

static void remember(struct span *known, struct span span)
{
    if (span_bytes(span)) *known = spans_overlap(*known, span) ? spans_join(*known, span) : span;
}

static bool take(const struct use *use, struct mirror *mirror)
{
    struct buffer *buffer = use->buffer;
    const struct run touched = blocks_over(buffer, use->touched);
    const struct run written = blocks_over(buffer, use->written);
    if (written.first < written.end) {
        bits_put(buffer->blocks->home, written, false);
        buffer->blocks->faults = 0;
        for (struct mirror *each = buffer->mirrors; each; each = each->next) {
            bits_put(each->current, written, each == mirror);
            if (each != mirror) each->ready = each->owned = (struct span){0};
        }
    }
    if (blocks_any(buffer, NULL, blocks_exposed, touched))
        return blocks_any(buffer, NULL, blocks_exposed, written);
    remember(&mirror->ready, blocks_span(buffer, touched));
    remember(&mirror->owned, blocks_span(buffer, written));
    return false;
}

/* ---- On either ---- */

static bool is_host(const weft_device *device)
{
    return !device || device_is_host(device);
}

enum need use_need(const struct use *use, const weft_device *device, bool inspects)
{
    if (is_host(device)) return need_on_host(use);
    return need_on_device(use, mirror_on(use->buffer, device), inspects);
}

weft_status use_refresh(const struct use *use, const weft_device *device)
{
    return is_host(device) ? refresh_host(use)
                           : refresh_device(use, mirror_on(use->buffer, device));
}

bool use_take(const struct use *use, const weft_device *device)
{
    static uint64_t uses_taken;
    if (is_host(device)) return false;
    struct mirror *mirror = mirror_on(use->buffer, device);
    mirror->last_use = ++uses_taken;
    return !is_steady(use, mirror) && take(use, mirror);
}

static BLOCK_SET(unsure_there)
{
    return absent(buffer, mirror, word) | buffer->blocks->exposed[word];
}

bool mirror_is_current(const struct buffer *buffer, const weft_device *device, struct span span)
{
    if (!buffer->blocks) return is_host(device);
    const struct run run = blocks_over(buffer, span);
    if (is_host(device)) return !blocks_any(buffer, NULL, blocks_away, run);
    const struct mirror *mirror = mirror_on(buffer, device);
    return mirror && !blocks_any(buffer, mirror, unsure_there, run);
}
