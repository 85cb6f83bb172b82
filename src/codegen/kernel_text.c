/* libweft parses this text, so it holds no more than the kernel needs. */
#include "codegen/kernel_text.h"

#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "ir/build.h"
#include "ir/text.h"

/* The kernel alone, and without the file's tag, so that a change to another leaves it cached. */
static const char *ir_of(const ir_unit *unit, const ir_kernel *kernel)
{
    ir_kernel bare = *kernel, *only = &bare;
    ir_unit alone = *unit;
    alone.kernels.items = &only;
    alone.kernels.count = 1;
    alone.entries.count = 0;
    alone.tag = NULL;
    ir_unset(&alone, &bare.attributes, "count");
    arena_text text;
    ir_print(&alone, true, arena_open_text(&text));
    return arena_close_text(unit->memory, &text);
}

void print_kernel_text(printer *p, const ir_kernel *kernel, const char *name)
{
    const char *text = ir_of(p->unit, kernel);
    print_line(p, ".%s_checksum = %" PRIu64 "UL,", name, (uint64_t)XXH3_64bits(text, strlen(text)));
    print_line(p, ".%s =", name);
    while (*text) {
        const size_t line = strcspn(text, "\n"), bytes = line + (text[line] == '\n');
        print_line(p, "    %s%s", print_string(p, print_format(p, "%.*s", (int)bytes, text)),
                   text[bytes] ? "" : ",");
        text += bytes;
    }
}
