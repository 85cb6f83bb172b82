/* The table that says where in the source each check is, and what it is about. It holds offsets
 * into one string rather than pointers, so a program that never checks never loads or relocates it.
 */
#include <string.h>

#include <stb_ds.h>

#include "codegen/check/check.h"
#include "ir/build.h"

static uint32_t add_text(printer *p, const char *text)
{
    check_emitter *e = p->context;
    if (shgeti(e->text_offsets, text) < 0) {
        shput(e->text_offsets, text, e->text_bytes);
        LIST_PUSH(p->unit->memory, e->texts, text);
        e->text_bytes += strlen(text) + 1;
    }
    return shget(e->text_offsets, text);
}

int add_site(printer *p, ir_place place, const char *name, weft_check_site details)
{
    check_emitter *e = p->context;
    if (!place.line)
        place = e->stmt && e->stmt->place.line ? e->stmt->place : e->kernel->function->place;
    add_text(p, ""); /* at offset 0 */
    details.file = add_text(p, ir_file_name(p->unit, place.file));
    details.line = place.line;
    details.name = name ? add_text(p, name) : 0;
    LIST_PUSH(p->unit->memory, e->sites, details);
    return e->sites.count - 1;
}

int add_fold_site(printer *p, const ir_stmt *fold)
{
    const ir_kernel *kernel = ((const check_emitter *)p->context)->kernel;
    weft_check_site details = {.array = -1, .flags = WEFT_CHECK_WRITES};
    FOR_EACH(array, kernel->arrays)
        if (array->accumulator == fold->accumulator)
            details.array = (int16_t)(array - kernel->arrays.items);
    return add_site(p, fold->place, variable_title(p, fold->accumulator->var), details);
}

const char *variable_title(printer *p, const ir_var *var)
{
    const bool is_array = var->type->kind == TYPE_ARRAY;
    const char *kind = var->storage == VAR_PARAMETER ? "parameter"
                       : var->storage == VAR_TABLE   ? "table"
                       : var->is_group               ? is_array ? "group array" : "group variable"
                       : is_array                    ? "local array"
                                                     : "variable";
    return print_format(p, "%s \"%s\"", kind, var->name);
}

int variable_site(printer *p, const ir_var *var)
{
    int *known = &((check_emitter *)p->context)->variable_sites[var->id];
    const ir_type *element = var->type->kind == TYPE_ARRAY ? var->type->element : var->type;
    const weft_check_site details = {.bytes = element->bytes,
                                     .array = -1,
                                     .flags = var->type->kind < TYPE_ARRAY ? WEFT_CHECK_PRESET : 0};
    if (!*known) *known = 1 + add_site(p, var->place, variable_title(p, var), details);
    return *known - 1;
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

uint32_t add_reals(printer *p, const ir_type *type)
{
    enum { LARGEST_BYTES = 16384 };
    if (type->bytes <= 0 || type->bytes % 4 || type->bytes > LARGEST_BYTES) return 0;
    char *marks = arena_alloc(p->unit->memory, type->bytes / 4 + 1);
    memset(marks, '.', type->bytes / 4);
    mark_reals(marks, type, 0);
    add_text(p, "");
    return strpbrk(marks, "df") ? add_text(p, marks) : 0;
}

void print_sites(printer *p, const char *sites, const char *texts)
{
    check_emitter *e = p->context;
    print_line(p, "static const char %s[] = \"\"", texts);
    FOR_EACH(text, e->texts) print_line(p, "    %s \"\\0\"", print_string(p, *text));
    print_line(p, ";");
    print_line(p, "static const weft_check_site %s[] = {", sites);
    FOR_EACH(s, e->sites)
        print_line(p, "    {%u, %u, %u, %u, %u, %d, %d},", s->file, s->line, s->name, s->reals,
                   s->bytes, s->array, s->flags);
    print_line(p, "    {0}};");
    shfree(e->text_offsets);
}
