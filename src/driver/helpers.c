/* A link that succeeds has one strong definition of a symbol, so an offer of one is the linker's
 * choice. The exceptions are flags that redirect a symbol or allow it twice, and the loader, which
 * may prefer another library's definition. Only libweft can see the last. */
#include "driver/helpers.h"

#include <string.h>

#include <stb_ds.h>

#include "ir/link.h"
#include "ir/loops.h"

typedef struct {
    const offer *made;
    const stored_ir *owner, *rival;
} choice;

struct helper_index {
    const options *given;
    struct {
        const char *key;
        choice value;
    } *choices;
    words linker_flags;
};

static void add_offer(helper_index *index, const stored_ir *owner, const offer *made)
{
    choice known = shget(index->choices, made->symbol);
    if (!known.made || known.made->is_weak)
        known = (choice){made, owner, NULL};
    else if (!made->is_weak)
        known.rival = owner;
    shput(index->choices, made->symbol, known);
}

static void add_linker_flags(helper_index *index, const argument *flag)
{
    arena *memory = index->given->memory;
    if (!strcmp(flag->name, "-Xlinker") || !strcmp(flag->name, "-z"))
        WORDS_ADD(memory, &index->linker_flags, flag->value);
    char *rest = strcmp(flag->name, "-Wl,") ? NULL : arena_format(memory, "%s", flag->value);
    for (const char *word; (word = strsep(&rest, ","));)
        WORDS_ADD(memory, &index->linker_flags, word);
}

helper_index *helper_index_open(const options *given, stored_irs all)
{
    helper_index *index = ARENA_NEW(given->memory, helper_index);
    index->given = given;
    FOR_EACH(stored, all)
        FOR_EACH(made, stored->offers) add_offer(index, stored, made);
    FOR_EACH(flag, given->arguments) add_linker_flags(index, flag);
    return index;
}

void helper_index_close(helper_index *index)
{
    shfree(index->choices);
}

/* The flag by which the linker may choose something else for this symbol, or NULL. */
static const char *diversion(const helper_index *index, const char *symbol)
{
    const words flags = index->linker_flags;
    for (int k = 0; k < flags.count; k++) {
        const char *word = flags.items[k] + strspn(flags.items[k], "-");
        if (ends_with(word, "muldefs") || !strcmp(word, "allow-multiple-definition"))
            return "--allow-multiple-definition";
        const char *flag = starts_with(word, "wrap")     ? "--wrap"
                           : starts_with(word, "defsym") ? "--defsym"
                                                         : NULL;
        if (!flag) continue;
        const char *equals = strchr(word, '=');
        const char *value = equals ? equals + 1 : k + 1 < flags.count ? flags.items[k + 1] : "";
        if (starts_with(value, symbol) && strchr("= ", value[strlen(symbol)])) return flag;
    }
    return NULL;
}

static const char *obstacle(helper_index *index, const char *symbol, bool is_loop)
{
    arena *memory = index->given->memory;
    const choice chosen = shget(index->choices, symbol);
    const char *flag = diversion(index, symbol);
    if (flag)
        return arena_format(memory,
                            "since under %s the linker may choose another definition; link without "
                            "that, or make it a static inline function in a header",
                            flag);
    if (!chosen.made)
        return "which no object of this link offers; compile the file that defines it with "
               "-fweft-loops, and link it as an object or from a static library";
    if (chosen.made->is_weak)
        return arena_format(memory,
                            "which is weak in %s, so the linker may choose another definition; "
                            "compile a strong one with -fweft-loops",
                            chosen.owner->file);
    if (chosen.rival)
        return arena_format(memory, "which both %s and %s define; rename one", chosen.owner->file,
                            chosen.rival->file);
    const char *reasons = chosen.made->reasons;
    if (!reasons || (is_loop && chosen.made->suits_loops)) return NULL;
    return arena_format(memory, "which cannot run on a device:%s",
                        is_loop ? reason_for_loop(memory, reasons) : reasons);
}

static const char *find_helper(void *context, ir_unit *unit, const ir_function *import)
{
    helper_index *index = context;
    const char *symbol = ir_symbol_of(import->attributes);
    const bool is_loop = ir_is_loop(*unit->kernels.items);
    const char *reason = obstacle(index, symbol, is_loop);
    if (!reason) return shget(index->choices, symbol).owner->text;
    ir_error(unit, import->place, "a %s cannot call '%s', %s", is_loop ? "device" : "kernel",
             import->name, reason);
    return NULL;
}

/* For weft_abi_kernel.helpers. */
static void list_symbols(ir_unit *unit, ir_kernel *kernel)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(each, functions) {
        const char *symbol = ir_symbol_of((*each)->attributes);
        if (symbol) fprintf(out, "%s\n", symbol);
    }
    const char *list = arena_close_text(unit->memory, &text);
    if (*list) ir_set_text(unit, &kernel->attributes, "helpers", list);
}

bool take_in_helpers(helper_index *index, ir_unit *unit)
{
    if (!ir_link(unit, find_helper, index)) return false;
    if (options_find(index->given, "-shared"))
        FOR_EACH(kernel, unit->kernels) list_symbols(unit, *kernel);
    return true;
}
