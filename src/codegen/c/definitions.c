/* Records, tables and helpers, each defined once, before whatever needs it. A record is given the
 * host's offsets whatever made them, by padding and, where that is not enough, packing. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <stb_ds.h>

#include "codegen/c/state.h"
#include "ir/build.h"

/* Adds a thing to a set, and returns whether it is new. */
static bool add_new(text_map **set, const void *thing)
{
    if (hmgeti(*set, thing) >= 0) return false;
    hmput(*set, thing, "");
    return true;
}

static void pad(printer *p, int64_t end, int64_t alignment, int64_t offset)
{
    if (ir_round_up(end, alignment) < offset)
        print_line(p, "uint8_t padding%" PRId64 "[%" PRId64 "];", end, offset - end);
}

static void define_record(printer *p, const ir_type *record)
{
    int64_t natural = 1;
    bool packed = false;
    FOR_EACH(field, record->fields) {
        const int64_t alignment = field->type->alignment;
        packed |= field->offset % alignment != 0 || alignment > record->alignment;
        if (alignment > natural) natural = alignment;
    }
    /* NVRTC ignores attributes that follow the closing brace. */
    const char *name = print_type(p, record), *tag = strchr(name, ' ');
    if (packed || natural != record->alignment)
        print_begin(p, "%.*s __attribute__((%saligned(%" PRId64 ")))%s", (int)(tag - name), name,
                    packed ? "packed, " : "", record->alignment, tag);
    else
        print_begin(p, "%s", name);
    int64_t end = 0;
    FOR_EACH(field, record->fields) {
        pad(p, end, packed ? 1 : field->type->alignment, field->offset);
        print_line(p, "%s;", print_declarator(p, field->type, print_field(p, record, field)));
        end = record->is_union ? 0 : field->offset + field->type->bytes;
    }
    pad(p, end, record->alignment, record->bytes);
    p->depth--;
    print_line(p, "};");
    print_line(p, "typedef char%shas_the_hosts_size[sizeof(%s) == %" PRId64 " ? 1 : -1];", tag,
               name, record->bytes);
    print_blank(p);
}

static const ir_type *innermost(const ir_type *type, bool through_pointers)
{
    while (type->kind == TYPE_ARRAY || (through_pointers && type->kind == TYPE_POINTER))
        type = type->element;
    return type;
}

static bool is_users_record(const ir_type *type)
{
    return type->kind == TYPE_RECORD && type != &ir_loc && type != &ir_exact && !type->is_external;
}

static void declare_record(printer *p, const ir_type *type)
{
    if (is_users_record(type) && hmgeti(p->state->defined, (const void *)type) < 0 &&
        add_new(&p->state->declared, type))
        print_line(p, "%s;", print_type(p, type));
}

/* What a record only points to is defined when an expression reaches it. */
static void need_record(printer *p, const ir_type *type)
{
    if (!is_users_record(type) || !add_new(&p->state->defined, type)) return;
    FOR_EACH(field, type->fields) {
        need_record(p, innermost(field->type, false));
        declare_record(p, innermost(field->type, true));
    }
    define_record(p, type);
}

void print_needs_of_type(printer *p, const ir_type *type)
{
    need_record(p, innermost(type, true));
}

void print_needs_of_global(printer *p, const ir_attribute *attributes)
{
    print_line(p, "extern %schar %s[] __asm__(%s)%s;",
               ir_attribute_of(attributes, "thread_local") ? "__thread " : "",
               print_global(p, attributes),
               print_string(p, ir_attribute_text(attributes, "symbol")),
               ir_attribute_of(attributes, "weak") ? " __attribute__((weak))" : "");
}

/* ---- Tables ---- */

/* A pair of reals, such as a complex number, is listed as its parts. Clang 14 cannot offload the
 * union that holds other records. */
static const ir_type *listed_type(const ir_var *table)
{
    const ir_type *type = innermost(table->type, false);
    const ir_field *fields = type->fields.items;
    const bool is_pair = type->fields.count == 2 && fields[0].type->kind == TYPE_FLOAT &&
                         fields[1].type == fields[0].type && !type->is_union &&
                         type->bytes == 2 * fields[0].type->bytes;
    return is_pair ? fields[0].type : type;
}

bool table_is_numbers(const ir_var *table)
{
    const ir_type *element = listed_type(table);
    if (element->kind != TYPE_FLOAT) return ir_is_arithmetic(element);
    for (int64_t at = 0; at < table->type->bytes; at += element->bytes)
        if (!isfinite(ir_read_real(element, table->data + at))) return false;
    return true;
}

/* C supplies the zeros at the end. */
static int64_t bytes_to_print(const ir_var *table)
{
    int64_t bytes = table->type->bytes;
    while (bytes > 1 && !table->data[bytes - 1]) bytes--;
    return bytes;
}

static void print_numbers(printer *p, const ir_type *element, const ir_var *table)
{
    enum { WIDTH = 72 };
    char line[2 * WIDTH] = "", *end = line;
    const int64_t bytes = bytes_to_print(table);
    for (int64_t at = 0; at < bytes; at += element->bytes) {
        const unsigned char *data = table->data + at;
        end += sprintf(end, "%s%s,", end == line ? "" : " ",
                       element->kind == TYPE_FLOAT
                           ? print_real(p, element, ir_read_real(element, data))
                           : print_integer(p, element, ir_read_integer(element, data)));
        if (end - line < WIDTH && at + element->bytes < bytes) continue;
        print_line(p, "%s", line);
        end = line;
    }
}

static void define_table(printer *p, const ir_var *table)
{
    const char *prefix = p->dialect->table_prefix, *name = table_name(p, table);
    const bool is_numbers = table_is_numbers(table);
    if (is_numbers)
        print_begin(p, "%s%s =", prefix, print_declarator(p, table->type, name));
    else
        print_begin(p, "%sunion { uint8_t bytes[%" PRId64 "]; %s; } %s = {", prefix,
                    table->type->bytes, print_declarator(p, table->type, "value"), name);
    print_numbers(p, is_numbers ? listed_type(table) : &ir_u8, table);
    p->depth--;
    print_line(p, is_numbers ? "};" : "}};");
    print_blank(p);
}

/* ---- Helpers ---- */

void print_function(printer *p, const ir_function *function)
{
    print_enter_function(p, function);
    const char *parameters = NULL;
    FOR_EACH(parameter, function->parameters)
        parameters = print_format(p, "%s%s%s", parameters ? parameters : "", parameters ? ", " : "",
                                  print_var_declarator(p, *parameter));
    const char *prefix = ir_attribute_text(function->attributes, "prefix");
    print_place(p, function->place);
    print_begin(p, "%s%s(%s)", prefix ? prefix : p->dialect->function_prefix,
                print_declarator(p, function->result, print_function_name(p, function)),
                parameters ? parameters : "void");
    print_block(p, function->body);
    /* C lets a function run off its end if the caller ignores the result. C++ does not. */
    const ir_stmt *last = function->body.last;
    if (function->result != &ir_void && !(last && last->kind == STMT_RETURN)) {
        print_line(p, "%s;", print_declarator(p, function->result, "unset"));
        print_line(p, "return unset;");
    }
    print_end(p);
    print_blank(p);
}

/* A function of the program's libraries, which a launcher calls. */
static void declare_import(printer *p, const ir_function *function)
{
    const ir_attribute *fixed = ir_attribute_of(function->attributes, "variadic");
    const char *parameters = "";
    for (int k = 0; k < function->parameters.count && !(fixed && k == fixed->integer); k++) {
        const ir_type *type = function->parameters.items[k]->type;
        parameters =
            print_format(p, "%s%s%s", parameters, k ? ", " : "",
                         type->kind == TYPE_POINTER ? "const void *" : print_type(p, type));
    }
    print_line(p, "%s(%s%s) __asm__(%s);", print_declarator(p, function->result, function->name),
               *parameters ? parameters : "void", fixed ? ", ..." : "",
               print_string(p, ir_attribute_text(function->attributes, "symbol")));
}

static bool meet_expr(ir_expr *expr, void *context)
{
    printer *p = context;
    print_needs_of_type(p, expr->type);
    if (expr->kind == EXPR_VAR && expr->var->storage == VAR_TABLE &&
        add_new(&p->state->defined, expr->var))
        define_table(p, expr->var);
    if (expr->kind == EXPR_VAR && expr->var->storage == VAR_GLOBAL &&
        add_new(&p->state->defined, expr->var))
        print_needs_of_global(p, expr->var->attributes);
    if (expr->kind == EXPR_CALL && expr->function->linkage == LINKAGE_EXTERNAL &&
        ir_attribute_of(expr->function->attributes, "symbol") &&
        add_new(&p->state->defined, expr->function))
        declare_import(p, expr->function);
    if (expr->kind == EXPR_CALL && expr->function->linkage != LINKAGE_EXTERNAL &&
        add_new(&p->state->defined, expr->function)) {
        print_needs_of_function(p, expr->function);
        print_function(p, expr->function);
    }
    return true;
}

static bool meet_stmt(ir_stmt *stmt, void *context)
{
    if (stmt->var) print_needs_of_type(context, stmt->var->type);
    return true;
}

void print_needs_of_expr(printer *p, const ir_expr *expr)
{
    ir_walk_expr((ir_expr *)expr, &(ir_visitor){NULL, meet_expr, p});
}

void print_needs_of_function(printer *p, const ir_function *function)
{
    print_needs_of_type(p, function->result);
    FOR_EACH(parameter, function->parameters) {
        print_needs_of_type(p, (*parameter)->type);
        FOR_EACH(extent, (*parameter)->extents) print_needs_of_expr(p, *extent);
    }
    ir_walk_block(function->body, &(ir_visitor){meet_stmt, meet_expr, p});
}

void print_entries(printer *p)
{
    FOR_EACH(entry, p->unit->entries) {
        if (!add_new(&p->state->defined, *entry)) continue;
        print_needs_of_function(p, *entry);
        print_function(p, *entry);
    }
}
