/* A note's contents are pairs of strings: a key and its value. */
#include "driver/stored_ir.h"

#include <elf.h>
#include <string.h>

static const char owner[8] = "Weft IR";

static void put_pair(FILE *out, const char *key, const char *value)
{
    fprintf(out, "%s%c%s%c", key, 0, value, 0);
}

byte_string stored_ir_encode(arena *memory, const stored_ir *stored)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    put_pair(out, stored->waits ? "kernels" : "helpers", stored->file);
    FOR_EACH(flag, stored->flags) put_pair(out, "flag", *flag);
    FOR_EACH(each, stored->offers) {
        put_pair(out, each->is_weak ? "weak" : "defines", each->symbol);
        if (each->reasons)
            put_pair(out, each->suits_loops ? "kernels' reasons" : "reasons", each->reasons);
    }
    FOR_EACH(name, stored->relays) put_pair(out, "relay", *name);
    if (stored->loops) put_pair(out, "loops", stored->loops);
    if (stored->sketch) put_pair(out, "sketch", stored->sketch);
    put_pair(out, "ir", stored->text);
    fflush(out);
    const Elf64_Nhdr header = {.n_namesz = sizeof owner, .n_descsz = (uint32_t)text.bytes};
    const size_t bytes = sizeof header + sizeof owner + (text.bytes + 3) / 4 * 4;
    char *note = arena_alloc(memory, bytes);
    memcpy(mempcpy(mempcpy(note, &header, sizeof header), owner, sizeof owner), text.text,
           text.bytes);
    arena_close_text(memory, &text);
    return (byte_string){note, bytes};
}

static void take_pair(arena *memory, stored_ir *stored, const char *key, const char *value)
{
    if (!strcmp(key, "kernels") || !strcmp(key, "helpers")) {
        stored->waits = !strcmp(key, "kernels");
        stored->file = value;
    } else if (!strcmp(key, "flag")) {
        WORDS_ADD(memory, &stored->flags, value);
    } else if (!strcmp(key, "weak") || !strcmp(key, "defines")) {
        LIST_PUSH(memory, stored->offers, (offer){value, !strcmp(key, "weak"), NULL, false});
    } else if (ends_with(key, "reasons") && stored->offers.count) {
        stored->offers.items[stored->offers.count - 1].reasons = value;
        stored->offers.items[stored->offers.count - 1].suits_loops = starts_with(key, "kernels");
    } else if (!strcmp(key, "relay")) {
        WORDS_ADD(memory, &stored->relays, value);
    } else if (!strcmp(key, "loops")) {
        stored->loops = value;
    } else if (!strcmp(key, "sketch")) {
        stored->sketch = value;
    } else if (!strcmp(key, "ir")) {
        stored->text = value;
    }
}

stored_ir stored_ir_of_pairs(arena *memory, byte_string pairs)
{
    const char *at = pairs.data, *end = at + pairs.count;
    stored_ir stored = {.file = "an object", .text = ""};
    while (at < end && !end[-1]) {
        const char *value = at + strlen(at) + 1;
        if (value == end) break;
        take_pair(memory, &stored, at, value);
        at = value + strlen(value) + 1;
    }
    return stored;
}

stored_irs stored_ir_decode(arena *memory, byte_string notes)
{
    stored_irs all = {0};
    Elf64_Nhdr header;
    for (size_t at = 0; at + sizeof header + sizeof owner <= notes.count;) {
        memcpy(&header, notes.data + at, sizeof header);
        const size_t start = at + sizeof header + sizeof owner;
        if (header.n_namesz != sizeof owner || header.n_descsz > notes.count - start) break;
        LIST_PUSH(memory, all,
                  stored_ir_of_pairs(memory, (byte_string){notes.data + start, header.n_descsz}));
        at = start + ((size_t)header.n_descsz + 3) / 4 * 4;
    }
    return all;
}

const char *stored_ir_as_source(arena *memory, byte_string notes)
{
    enum { LINE_BYTES = 1024 };
    arena_text text;
    FILE *out = arena_open_text(&text);
    fputs("\n__asm__(\".pushsection " STORED_IR_SECTION ", \\\"\\\", %note\\n.balign 4\\n\"\n",
          out);
    for (size_t k = 0; k < notes.count; k++) {
        const unsigned char c = (unsigned char)notes.data[k];
        if (k % LINE_BYTES == 0) fputs("\".ascii \\\"", out);
        fprintf(out, c < ' ' || c > '~' || strchr("\"\\?", c) ? "\\\\%03o" : "%c", c);
        if ((k + 1) % LINE_BYTES == 0 || k + 1 == notes.count) fputs("\\\"\\n\"\n", out);
    }
    fputs("\".popsection\");\n", out);
    return arena_close_text(memory, &text);
}
