/* The table that says where in the source each check is, and what it is about. It holds offsets
 * into one string rather than pointers, so a program that never checks never loads or relocates it.
 */
#include <string.h>

#include <stb_ds.h>

#include "passes/check/state.h"

static uint32_t add_text(checker *c, const char *text)
{
    if (shgeti(c->text_offsets, text) < 0) {
        shput(c->text_offsets, text, (uint32_t)c->texts.count);
        for (size_t k = 0; k <= strlen(text); k++) LIST_PUSH(c->unit->memory, c->texts, text[k]);
    }
    return shget(c->text_offsets, text);
}

int add_site(checker *c, ir_place place, const char *name, weft_check_site details)
{
    if (!place.line) place = c->place;
    add_text(c, ""); /* at offset 0 */
    details.file = add_text(c, ir_file_name(c->unit, place.line ? place.file : c->unit->file));
    details.line = place.line;
    details.name = name ? add_text(c, name) : 0;
    LIST_PUSH(c->unit->memory, c->sites, details);
    return c->sites.count - 1;
}

int add_reduction_site(checker *c, const ir_stmt *reduce)
{
    weft_check_site details = {.array = -1, .flags = WEFT_CHECK_WRITES};
    FOR_EACH(kernel, c->unit->kernels)
        FOR_EACH(array, (*kernel)->arrays)
            if (array->accumulator == reduce->accumulator)
                details.array = (int16_t)(array - (*kernel)->arrays.items);
    return add_site(c, reduce->place, variable_title(c, reduce->accumulator->var), details);
}

const char *variable_title(checker *c, const ir_var *var)
{
    const bool is_array = var->type->kind == TYPE_ARRAY;
    const char *kind = var->storage == VAR_PARAMETER ? "parameter"
                       : var->storage == VAR_TABLE   ? "table"
                       : var->is_group               ? is_array ? "group array" : "group variable"
                       : is_array                    ? "local array"
                                                     : "variable";
    return arena_format(c->unit->memory, "%s \"%s\"", kind, var->name);
}

int variable_site(checker *c, const ir_var *var)
{
    if (hmgeti(c->variable_sites, var) >= 0) return hmget(c->variable_sites, var);
    const ir_type *element = var->type->kind == TYPE_ARRAY ? var->type->element : var->type;
    const weft_check_site details = {.bytes = element->bytes,
                                     .array = -1,
                                     .flags = var->type->kind < TYPE_ARRAY ? WEFT_CHECK_PRESET : 0};
    const int site = add_site(c, var->place, variable_title(c, var), details);
    hmput(c->variable_sites, var, site);
    return site;
}

/* A union's bytes may be anything, so they are passed over. */
static void mark_reals(char *marks, const ir_type *type, int64_t offset)
{
    if (type->kind == TYPE_FLOAT && offset % 4 == 0)
        marks[offset / 4] = type->bytes == 4 ? 'f' : 'd';
    for (int64_t k = 0; type->kind == TYPE_ARRAY && k < type->count; k++)
        mark_reals(marks, type->element, offset + k * type->element->bytes);
    if (type->kind == TYPE_RECORD && !type->is_union)
        FOR_EACH(field, type->fields) mark_reals(marks, field->type, offset + field->offset);
}

uint32_t add_reals(checker *c, const ir_type *type)
{
    enum { LARGEST_BYTES = 16384 };
    if (type->bytes <= 0 || type->bytes % 4 || type->bytes > LARGEST_BYTES) return 0;
    char *marks = arena_alloc(c->unit->memory, type->bytes / 4 + 1);
    memset(marks, '.', type->bytes / 4);
    mark_reals(marks, type, 0);
    add_text(c, "");
    return strpbrk(marks, "df") ? add_text(c, marks) : 0;
}

static ir_expr *table_of(ir_unit *unit, const char *name, const ir_type *element, const void *data,
                         int64_t bytes)
{
    ir_var *table =
        ir_new_var(unit, name, ir_array_type(unit, element, bytes / element->bytes), (ir_place){0});
    table->storage = VAR_TABLE;
    table->data = data;
    return ir_address(unit, ir_use(unit, table));
}

void add_site_table(checker *c)
{
    ir_unit *unit = c->unit;
    const int count = c->sites.count;
    add_site(c, (ir_place){0}, NULL, (weft_check_site){0}); /* C has no empty arrays */
    ir_type *table = begin_record(unit, "weft_check_table", true);
    append_member(unit, table, "sites", ir_pointer_type(unit, &ir_void));
    append_member(unit, table, "texts", ir_pointer_type(unit, &ir_void));
    append_member(unit, table, "site_count", &ir_u32);

    ir_function *function =
        new_entry(unit, arena_format(unit->memory, "weft_%s_sites", unit->tag), (ir_place){0});
    ir_var *out = ir_add_parameter(unit, function, "table", ir_pointer_type(unit, table));
    const stmt_writer w = write_into(unit, function);
    write_set(w, member_named(unit, ir_use(unit, out), "sites"),
              table_of(unit, "sites", &ir_u32, c->sites.items,
                       c->sites.count * (int64_t)sizeof(weft_check_site)));
    write_set(w, member_named(unit, ir_use(unit, out), "texts"),
              table_of(unit, "texts", &ir_u8, c->texts.items, c->texts.count));
    write_set(w, member_named(unit, ir_use(unit, out), "site_count"),
              ir_integer(unit, &ir_u32, count));
}
