/* Any text is refused with a reason, or is IR that prints as text which reads back the same. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "ir/build.h"
#include "ir/text.h"

static const char *printed(ir_unit *unit)
{
    arena_text text;
    ir_print(unit, true, arena_open_text(&text));
    return arena_close_text(unit->memory, &text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    arena *memory = arena_create();
    ir_unit first = {.memory = memory}, second = {.memory = memory};
    const char *fault = ir_parse(&first, memcpy(arena_alloc(memory, bytes + 1), data, bytes));
    assert(!fault || *fault);
    if (!fault) {
        const char *text = printed(&first);
        assert(!ir_parse(&second, text));
        assert(strcmp(printed(&second), text) == 0);
        assert(strcmp(printed(ir_copy_unit(&first)), text) == 0);
    }
    arena_destroy(memory);
    return 0;
}
