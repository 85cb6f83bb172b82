/* The spelling of variables, functions, fields and types. Helpers and tables have prefixes that no
 * local has, so a parameter's name depends on its own function alone. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include <stb_ds.h>

#include "codegen/c/state.h"
#include "ir/build.h"

/* ASCII letters, digits and underscores, starting with a letter. */
static const char *plain_name(printer *p, const char *name)
{
    name = name ? name + strspn(name, "_") : "";
    const bool needs_letter = !isalpha((unsigned char)*name) || strncmp(name, "fn_", 3) == 0 ||
                              strncmp(name, "table_", 6) == 0 || strncmp(name, "weft_", 5) == 0;
    char *plain = arena_format(p->unit->memory, "%s%s", needs_letter ? "v" : "", name);
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    return plain;
}

static bool may_keep(printer *p, const char *name)
{
    const char *const *reserved = p->dialect->reserved_names;
    if (!reserved || !name || strcmp(plain_name(p, name), name) != 0) return false;
    while (*reserved && strcmp(*reserved, name) != 0) reserved++;
    return !*reserved && !isupper((unsigned char)*name);
}

static const char *name_in(printer *p, name_scope *scope, const void *thing, const char *prefix,
                           const char *name)
{
    const char *known = hmget(scope->names, thing);
    if (known) return known;
    const char *base = print_format(p, "%s%s_", prefix, plain_name(p, name));
    if (scope == &p->state->globals && p->state->host_number > 1)
        base = print_format(p, "%shost%d_", base, p->state->host_number);
    const char *unique = scope == &p->state->locals && may_keep(p, name) ? name : base;
    while (shgeti(scope->taken, unique) >= 0) {
        const int number = shgeti(scope->taken, base) < 0 ? 2 : shget(scope->taken, base) + 1;
        shput(scope->taken, base, number);
        unique = print_format(p, "%s%d_", base, number);
    }
    shput(scope->taken, unique, 1);
    hmput(scope->names, thing, unique);
    return unique;
}

const char *table_name(printer *p, const ir_var *table)
{
    return name_in(p, &p->state->globals, table, "table_", table->name);
}

/* One name for each symbol in a file, since a compiler may not take two for the same. */
const char *print_global(printer *p, const ir_attribute *attributes)
{
    const char *name = "weft_global_";
    for (const char *c = ir_attribute_text(attributes, "symbol"); *c; c++)
        name = print_format(p, "%s%02x", name, (unsigned char)*c);
    return name;
}

const char *print_var(printer *p, const ir_var *var)
{
    if (var->storage == VAR_GLOBAL)
        return print_format(p, "(%s(%s)%s)", var->type->kind == TYPE_ARRAY ? "" : "*",
                            print_type(p, ir_pointer_type(p->unit, var->type)),
                            print_global(p, var->attributes));
    if (var->storage == VAR_EXTERNAL || ir_attribute_of(var->attributes, "exact")) return var->name;
    if (var->storage != VAR_TABLE) return name_in(p, &p->state->locals, var, "", var->name);
    return print_format(p, "%s%s", table_name(p, var), table_is_numbers(var) ? "" : ".value");
}

const char *print_function_name(printer *p, const ir_function *function)
{
    if (function->linkage != LINKAGE_HELPER) return function->name;
    return name_in(p, &p->state->globals, function, "fn_", function->name);
}

const char *print_field(printer *p, const ir_type *record, const ir_field *field)
{
    if (record == &ir_loc || record == &ir_exact || record->is_external) return field->name;
    const char *plain = plain_name(p, field->name);
    if (strcmp(plain, field->name) == 0) return print_format(p, "%s_", plain);
    /* Two odd names may have become one. No ordinary field's ends in a digit. */
    int position = 0;
    while (position < record->fields.count &&
           strcmp(record->fields.items[position].name, field->name) != 0)
        position++;
    return print_format(p, "%s_%d", plain, position);
}

static bool find_jump(ir_stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_GOTO || stmt->kind == STMT_SWITCH;
    return true;
}

void print_enter_function(printer *p, const ir_function *function)
{
    struct print_state *state = p->state;
    hmfree(state->locals.names);
    shfree(state->locals.taken);
    FOR_EACH(parameter, function->parameters)
        name_in(p, &state->locals, *parameter, "", (*parameter)->name);
    state->has_jumps = false;
    ir_walk_block(function->body, &(ir_visitor){find_jump, NULL, &state->has_jumps});
}

static const char *pointer_type(printer *p, const ir_type *type)
{
    static const char *const spaces[] = {"", "__private ", "__global ", "__local ", "__constant "};
    const char *element = print_type(p, type->element), *space = spaces[type->space];
    return type->element->kind == TYPE_POINTER ? print_format(p, "%s%s*", element, space)
                                               : print_format(p, "%s%s *", space, element);
}

const char *print_type(printer *p, const ir_type *type)
{
    switch (type->kind) {
    case TYPE_VOID: return "void";
    case TYPE_BOOL: return "uint8_t";
    case TYPE_INT:
        return print_format(p, "%sint%" PRId64 "_t", type->is_signed ? "" : "u", 8 * type->bytes);
    case TYPE_FLOAT: return type->bytes == 4 ? "float" : "double";
    case TYPE_POINTER: return pointer_type(p, type);
    case TYPE_ARRAY:
        return print_format(p, "%s[%" PRId64 "]", print_type(p, type->element), type->count);
    case TYPE_VECTOR: return p->dialect->vector_type(p, type);
    case TYPE_RECORD: break;
    }
    if (type == &ir_loc || type == &ir_exact || type->is_external) return type->name;
    return print_format(p, "%s %s", type->is_union ? "union" : "struct",
                        name_in(p, &p->state->globals, type, "", type->name));
}

const char *print_declarator(printer *p, const ir_type *type, const char *name)
{
    if (type->kind == TYPE_ARRAY)
        return print_format(p, "%s[%" PRId64 "]", print_declarator(p, type->element, name),
                            type->count);
    return print_format(p, "%s%s%s", print_type(p, type), type->kind == TYPE_POINTER ? "" : " ",
                        name);
}

const char *print_var_declarator(printer *p, const ir_var *var)
{
    const char *prefix = ir_attribute_text(var->attributes, "prefix");
    const char *qualifier = ir_attribute_text(var->attributes, "qualifier");
    const char *name = print_format(p, "%s%s", qualifier ? qualifier : "", print_var(p, var));
    return print_format(p, "%s%s", prefix ? prefix : "", print_declarator(p, var->type, name));
}
