/* Hashes all that a variant's source depends on, so that a warm start makes no source: the IR, the
 * variant, $WEFT_IR_FLAGS, and the passes themselves, for which libweft's build ID stands. */
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "backends/backend.h"
#include "support/sweep.h"

static void add_text(XXH3_state_t *state, const char *text)
{
    XXH3_128bits_update(state, text, strlen(text) + 1);
}

static bool holds_this_code(const struct dl_phdr_info *object)
{
    for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
        if (s->p_type == PT_LOAD &&
            (uintptr_t)holds_this_code - object->dlpi_addr - s->p_vaddr < s->p_memsz)
            return true;
    return false;
}

/* The build ID is one of the notes. */
static int add_notes(struct dl_phdr_info *object, size_t bytes, void *state)
{
    (void)bytes;
    if (!holds_this_code(object)) return 0;
    for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
        if (s->p_type == PT_NOTE)
            XXH3_128bits_update(state, (const void *)(object->dlpi_addr + s->p_vaddr), s->p_filesz);
    return 1;
}

struct jit_digest jit_digest(const struct gpu_variant *v)
{
    const char *flags = getenv("WEFT_IR_FLAGS");
    const uint32_t rest[] = {v->dialect, v->wave, v->resident, v->arguments_in_memory,
                             v->part_count};
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    add_text(&state, WEFT_VERSION);
    dl_iterate_phdr(add_notes, &state);
    add_text(&state, flags ? flags : "");
    XXH3_128bits_update(&state, &v->choices, sizeof v->choices);
    XXH3_128bits_update(&state, v->slot_of, sizeof v->slot_of);
    XXH3_128bits_update(&state, rest, sizeof rest);
    if (v->sweep) XXH3_128bits_update(&state, v->sweep, sizeof *v->sweep);
    for (uint32_t part = 0; part < v->part_count; part++) add_text(&state, v->parts[part]->gpu->ir);
    const XXH128_hash_t hash = XXH3_128bits_digest(&state);
    struct jit_digest digest;
    snprintf(digest.text, sizeof digest.text, "%016" PRIx64 "%016" PRIx64, (uint64_t)hash.high64,
             (uint64_t)hash.low64);
    return digest;
}
