/* Parses what print.c prints, by recursive descent. Blanks are free, `;` starts a comment, and a
 * line ends a statement. A fault leaves by longjmp, which is safe since all memory is the arena's.
 *
 * Everything is defined before it is used, so no function can recurse. The exceptions are records
 * that are only pointed to, and accumulators, which their kernel defines after its helpers. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <stb_ds.h>
#include <weft/abi.h>

#include "ir/build.h"
#include "ir/members.h"
#include "ir/text.h"

enum { DEEPEST = 50000, DEEPEST_TYPE = 1000, LARGEST_TABLE = 16 << 20 };
#define LARGEST_TYPE (INT64_C(1) << 48)

typedef struct {
    const char *key;
    void *value;
} entry;

typedef struct {
    ir_unit *unit;
    const char *text, *at;
    jmp_buf stop;
    const char *fault;
    int depth;
    ir_place last;
    ir_function *function; /* the latest, until a kernel takes it */
    entry *locals, *labels, *globals, *functions, *records, *accumulators;
} parser;

typedef struct {
    const char *name;
    const char *key; /* with its number */
} symbol;

static ir_expr *parse_expr(parser *p);
static ir_block parse_block(parser *p);

__attribute__((format(printf, 2, 3))) _Noreturn static void reject(parser *p, const char *format,
                                                                   ...)
{
    int line = 1, column = 1;
    for (const char *c = p->text; c < p->at; c++) column = *c == '\n' ? (line++, 1) : column + 1;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_vformat(p->unit->memory, format, arguments);
    va_end(arguments);
    p->fault = arena_format(p->unit->memory, "line %d, column %d: %s", line, column, reason);
    longjmp(p->stop, 1);
}

/* ---- Words ---- */

static char peek(parser *p)
{
    p->at += strspn(p->at, " \t\r");
    if (*p->at == ';') p->at += strcspn(p->at, "\n");
    return *p->at;
}

static bool accept(parser *p, char sign)
{
    return peek(p) == sign && p->at++;
}

_Noreturn static void expected(parser *p, const char *what)
{
    reject(p, peek(p) ? "expected %s" : "expected %s, but the text ends", what);
}

static void expect(parser *p, char sign)
{
    if (!accept(p, sign)) expected(p, arena_format(p->unit->memory, "'%c'", sign));
}

static void skip_lines(parser *p)
{
    while (accept(p, '\n')) continue;
}

static void end_line(parser *p)
{
    if (peek(p) && peek(p) != '\n') expected(p, "the end of the line");
    skip_lines(p);
}

static size_t word_length(parser *p)
{
    peek(p);
    size_t length = 0;
    while (p->at[length] == '_' || (p->at[length] > 0 && isalnum((unsigned char)p->at[length])))
        length++;
    return length;
}

static bool accept_word(parser *p, const char *word)
{
    const size_t length = word_length(p);
    if (!length || strncmp(p->at, word, length) != 0 || word[length]) return false;
    p->at += length;
    return true;
}

static int64_t parse_integer(parser *p)
{
    char *end;
    const bool is_negative = peek(p) == '-';
    if (!isdigit((unsigned char)p->at[is_negative])) expected(p, "a number");
    errno = 0;
    const int64_t value =
        is_negative ? strtoll(p->at, &end, 10) : (int64_t)strtoull(p->at, &end, 10);
    if (errno) reject(p, "this number has more than 64 bits");
    p->at = end;
    return value;
}

static int64_t parse_count(parser *p, int64_t most)
{
    const int64_t value = parse_integer(p);
    if (value < 0 || value > most) reject(p, "this number must be from 0 to %lld", (long long)most);
    return value;
}

static unsigned char hex_byte(parser *p, const char *digits)
{
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        expected(p, "two hex digits for each byte");
    return (unsigned char)strtol((char[]){digits[0], digits[1], 0}, NULL, 16);
}

static const char *parse_string(parser *p)
{
    expect(p, '"');
    const char *end = p->at + strcspn(p->at, "\"\n");
    if (*end != '"') reject(p, "this string does not end on its line");
    char *text = arena_alloc(p->unit->memory, (size_t)(end - p->at) + 1), *to = text;
    for (; p->at < end; p->at += *p->at == '\\' ? 3 : 1)
        if (!(*to++ = *p->at == '\\' ? (char)hex_byte(p, p->at + 1) : *p->at))
            reject(p, "a string cannot hold a zero byte");
    p->at++;
    return text;
}

static const char *parse_word(parser *p)
{
    if (peek(p) == '"') return parse_string(p);
    const size_t length = word_length(p);
    if (!length) expected(p, "a name");
    char *word = memcpy(arena_alloc(p->unit->memory, length + 1), p->at, length);
    p->at += length;
    return word;
}

static symbol parse_symbol(parser *p, char sigil)
{
    expect(p, sigil);
    const char *name = parse_word(p);
    const int number = *p->at == '.' ? (p->at++, (int)parse_count(p, INT32_MAX)) : 1;
    return (symbol){name, arena_format(p->unit->memory, "%s.%d", name, number)};
}

static void *parse_known(parser *p, char sigil, entry **table)
{
    const symbol s = parse_symbol(p, sigil);
    void *known = shget(*table, s.key);
    if (!known) reject(p, "%c%s is not defined before this use", sigil, s.name);
    return known;
}

static void define(parser *p, entry **table, symbol s, void *thing)
{
    if (shget(*table, s.key)) reject(p, "%s is defined twice", s.name);
    shput(*table, s.key, thing);
}

static ir_place parse_place(parser *p, ir_place implied)
{
    if (!accept(p, '!')) return implied;
    ir_place place = p->last;
    if (peek(p) == '"') place.file = parse_string(p), expect(p, ':');
    place.column = (int)parse_count(p, INT32_MAX);
    if (p->at[0] == ':' && isdigit((unsigned char)p->at[1])) {
        p->at++;
        place.line = place.column;
        place.column = (int)parse_count(p, INT32_MAX);
    }
    return place.line ? p->last = place : (ir_place){0};
}

static int parse_choice(parser *p, const char *const *words)
{
    for (int k = 0; words[k]; k++)
        if (accept_word(p, words[k])) return k;
    return -1;
}

static void parse_member(parser *p, const ir_member_row *row, void *node)
{
    while (row->name && !accept_word(p, row->name)) row++;
    if (!row->name) expected(p, "a property that this can have, or ']'");
    if (row->kind != MEMBER_BOOL) expect(p, '=');
    const int64_t value = row->kind == MEMBER_BOOL   ? 1
                          : row->kind == MEMBER_TEXT ? (intptr_t)parse_string(p)
                          : row->values              ? parse_choice(p, row->values)
                                                     : parse_integer(p);
    ir_member_set(row, node, value);
    if ((row->values && value < 0) || ir_member_get(row, node) != value)
        reject(p, "%s cannot have this value", row->name);
}

static void parse_members(parser *p, const ir_member_row *rows, void *node,
                          const ir_attribute **more)
{
    if (!accept(p, '[')) return;
    while (!accept(p, ']')) {
        if (!more || !accept(p, '+')) {
            parse_member(p, rows, node);
            continue;
        }
        const char *name = parse_word(p);
        expect(p, '=');
        if (peek(p) == '"')
            ir_set_text(p->unit, more, name, parse_string(p));
        else
            ir_set_integer(p->unit, more, name, parse_integer(p));
    }
}

/* ---- Types ---- */

/* Its alignment is 0 until it is defined. */
static ir_type *parse_record_name(parser *p)
{
    const symbol s = parse_symbol(p, '$');
    ir_type *record = shget(p->records, s.key);
    if (record) return record;
    record = ARENA_NEW(p->unit->memory, ir_type);
    *record = (ir_type){.kind = TYPE_RECORD, .name = s.name};
    shput(p->records, s.key, record);
    return record;
}

static const ir_type *parse_nested_type(parser *p, int depth, bool is_pointed_to)
{
    if (depth > DEEPEST_TYPE) reject(p, "this type is nested too deeply");
    if (accept(p, '*')) {
        const int space = parse_choice(p, ir_space_names);
        const ir_type *element = parse_nested_type(p, depth + 1, true);
        if (element->kind == TYPE_ARRAY) reject(p, "nothing points to an array");
        ir_type *pointer = (ir_type *)ir_pointer_type(p->unit, element);
        pointer->space = space < 0 ? SPACE_GENERIC : (ir_space)space;
        return pointer;
    }
    if (peek(p) == '[' || peek(p) == '<') {
        const bool is_array = *p->at++ == '[';
        const int64_t count = parse_count(p, LARGEST_TYPE);
        expect(p, is_array ? ']' : '>');
        const ir_type *element = parse_nested_type(p, depth + 1, false);
        if (is_array ? element->kind == TYPE_ARRAY || element == &ir_void
                     : !ir_is_arithmetic(element) || !count)
            reject(p, "there is no %s of this type", is_array ? "array" : "vector");
        if (element->bytes && count > LARGEST_TYPE / element->bytes)
            reject(p, "this type is too large");
        return (is_array ? ir_array_type : ir_vector_type)(p->unit, element, count);
    }
    if (peek(p) == '$') {
        const ir_type *record = parse_record_name(p);
        if (!record->alignment && !is_pointed_to)
            reject(p, "$%s is not defined before this use", record->name);
        return record;
    }
    for (const ir_type *const *type = ir_named_types; *type; type++)
        if (accept_word(p, ir_name_of_type(*type))) return *type;
    expected(p, "a type");
}

static const ir_type *parse_type(parser *p)
{
    expect(p, ':');
    return parse_nested_type(p, 0, false);
}

/* ---- Variables and expressions ---- */

#define PARSE_LIST(p, list)                                   \
    do {                                                      \
        expect(p, '(');                                       \
        do LIST_PUSH((p)->unit->memory, list, parse_expr(p)); \
        while (accept(p, ','));                               \
        expect(p, ')');                                       \
    } while (0)

/* A pass may copy a block, and so declare one variable twice. */
static ir_var *parse_declaration(parser *p, ir_storage storage)
{
    const bool is_global = storage >= VAR_TABLE;
    const symbol s = parse_symbol(p, is_global ? '^' : '%');
    const ir_place place = parse_place(p, (ir_place){0});
    ir_var *var = ir_new_var(p->unit, s.name, parse_type(p), place);
    var->storage = storage;
    if (!is_global && accept_word(p, "length"))
        expect(p, '('), var->length = parse_expr(p), expect(p, ')');
    if (!is_global && accept_word(p, "identity"))
        expect(p, '('), var->identity = parse_expr(p), expect(p, ')');
    if (!is_global && accept_word(p, "extents")) PARSE_LIST(p, var->extents);
    parse_members(p, ir_var_members, var, &var->attributes);
    ir_var *earlier = storage == VAR_LOCAL ? shget(p->locals, s.key) : NULL;
    if (earlier && ir_type_equal(earlier->type, var->type)) return earlier;
    define(p, is_global ? &p->globals : &p->locals, s, var);
    return var;
}

/* Its variable is NULL until it is defined. */
static ir_accumulator *parse_accumulator(parser *p)
{
    expect(p, '#');
    const char *key = arena_format(p->unit->memory, "%d", (int)parse_count(p, INT32_MAX));
    if (!shget(p->accumulators, key))
        shput(p->accumulators, key, ARENA_NEW(p->unit->memory, ir_accumulator));
    return shget(p->accumulators, key);
}

/* strtod makes every NaN quiet. */
static double parse_real(const char *start, char **end)
{
    union {
        double real;
        uint64_t bits;
    } number = {strtod(start, end)};
    const char *given = isnan(number.real) ? memchr(start, '(', (size_t)(*end - start)) : NULL;
    const uint64_t ones = (UINT64_C(1) << 52) - 1;
    const uint64_t fraction = given ? strtoull(given + 1, NULL, 0) & ones : 0;
    if (fraction) number.bits = (number.bits & ~ones) | fraction;
    return number.real;
}

static void parse_constant(parser *p, ir_expr *expr)
{
    const char *start = p->at;
    char *end;
    const double real = parse_real(start, &end);
    if (end == start) expected(p, "an expression");
    p->at = end;
    expr->type = parse_type(p);
    const char *after = p->at;
    const ir_type *type = ir_lane_type(expr->type);
    if (type->kind == TYPE_FLOAT) {
        expr->real = type == &ir_f32 ? (float)real : real;
        return;
    }
    p->at = start;
    expr->integer = parse_integer(p);
    if (p->at != end || type->kind == TYPE_VOID || type->kind > TYPE_POINTER ||
        ir_wrap(type, expr->integer) != expr->integer)
        reject(p, "this is no constant of its type");
    p->at = after;
}

static bool parse_operation_name(parser *p, ir_expr *expr)
{
    if (peek(p) == '@') {
        expr->kind = EXPR_CALL;
        expr->function = parse_known(p, '@', &p->functions);
        return true;
    }
    for (int kind = 0; kind < IR_EXPR_KINDS; kind++)
        if (accept_word(p, ir_expr_rows[kind].name)) return expr->kind = (ir_expr_kind)kind, true;
    for (int op = 0; op < IR_OPS; op++)
        if (accept_word(p, ir_op_rows[op].name))
            return expr->kind = ir_op_rows[op].kind, expr->op = (ir_op)op, true;
    return false;
}

static const ir_field *parse_field(parser *p, const ir_type *record)
{
    const char *name = parse_word(p);
    FOR_EACH(field, record->fields)
        if (strcmp(field->name, name) == 0) return field;
    reject(p, "this has no member %s", name);
}

static void parse_operands(parser *p, ir_expr *expr)
{
    ir_expr **const operands[] = {&expr->a, &expr->b, &expr->c};
    const bool is_math = expr->kind == EXPR_BUILTIN && expr->op == OP_MATH;
    expect(p, '(');
    if (expr->kind == EXPR_PARTIAL) expr->accumulator = parse_accumulator(p);
    if (expr->kind == EXPR_STRING || is_math) expr->text = parse_string(p);
    if (is_math) expect(p, ',');
    for (int k = 0; k < ir_expr_rows[expr->kind].operands; k++) {
        if (k) expect(p, ',');
        *operands[k] = parse_expr(p);
    }
    if (expr->kind == EXPR_MEMBER) expect(p, ','), expr->field = parse_field(p, expr->a->type);
    while (expr->kind == EXPR_OFFSET && accept(p, ',')) {
        ir_expr **part = accept_word(p, "stride")   ? &expr->stride
                         : accept_word(p, "extent") ? &expr->extent
                                                    : NULL;
        if (!part) expected(p, "stride or extent");
        expect(p, '=');
        *part = parse_expr(p);
    }
    if (expr->kind == EXPR_BUILTIN || (expr->kind == EXPR_CALL && peek(p) != ')')) {
        do LIST_PUSH(p->unit->memory, expr->arguments, parse_expr(p));
        while (accept(p, ','));
    }
    expect(p, ')');
}

static ir_expr *parse_expr(parser *p)
{
    if (++p->depth > DEEPEST) reject(p, "this is nested too deeply");
    ir_expr *expr = ir_new_expr(p->unit, EXPR_CONSTANT, NULL, (ir_place){0});
    if (peek(p) == '%' || peek(p) == '^') {
        expr->kind = EXPR_VAR;
        expr->var = parse_known(p, *p->at, *p->at == '%' ? &p->locals : &p->globals);
    } else if (parse_operation_name(p, expr)) {
        if (accept(p, '<')) expr->type = parse_nested_type(p, 0, false), expect(p, '>');
        parse_operands(p, expr);
    } else {
        parse_constant(p, expr);
    }
    if (!expr->type && !(expr->type = ir_implied_type(p->unit, expr)))
        reject(p, "this operation needs its type, in < and >");
    expr->place = parse_place(p, expr->a ? expr->a->place : (ir_place){0});
    p->depth--;
    return expr;
}

/* ---- Statements ---- */

static int parse_label(parser *p)
{
    const char *key = arena_format(p->unit->memory, "%d", (int)parse_count(p, INT32_MAX));
    if (!shget(p->labels, key)) shput(p->labels, key, (void *)(intptr_t)++p->unit->label_count);
    return (int)(intptr_t)shget(p->labels, key) - 1;
}

static bool starts_expr(parser *p)
{
    return !strchr("\n({", peek(p));
}

static ir_stmt *parse_stmt(parser *p)
{
    int kind = 0;
    while (kind < IR_STMT_KINDS && !accept_word(p, ir_stmt_rows[kind].name)) kind++;
    if (kind == IR_STMT_KINDS) expected(p, "a statement, or '}'");
    const unsigned parts = ir_stmt_rows[kind].required | ir_stmt_rows[kind].optional;
    ir_stmt *stmt = ir_new_stmt(p->unit, (ir_stmt_kind)kind, parse_place(p, (ir_place){0}));
    parse_members(p, ir_stmt_members, stmt, &stmt->attributes);
    if (parts & PART_LABEL) stmt->label = parse_label(p);
    if (parts & PART_ACCUMULATOR) stmt->accumulator = parse_accumulator(p);
    while (kind == STMT_ITEMS && peek(p) == '#')
        LIST_PUSH(p->unit->memory, stmt->accumulators, parse_accumulator(p));
    if (parts & PART_TEXT && peek(p) == '"') stmt->text = parse_string(p);
    if (parts & PART_VAR) stmt->var = parse_declaration(p, VAR_LOCAL);
    if (parts & PART_VAR ? accept(p, '=') : starts_expr(p)) stmt->value = parse_expr(p);
    if (parts & PART_TARGET && accept(p, '=')) {
        stmt->target = stmt->value;
        stmt->value = starts_expr(p) ? parse_expr(p) : NULL;
    }
    if (peek(p) == '(') PARSE_LIST(p, stmt->arguments);
    if (parts & PART_BODY) stmt->body = parse_block(p);
    if (parts & PART_OTHER && accept_word(p, kind == STMT_IF ? "else" : "step"))
        stmt->other = parse_block(p);
    end_line(p);
    return stmt;
}

static ir_block parse_block(parser *p)
{
    if (++p->depth > DEEPEST) reject(p, "this is nested too deeply");
    ir_block block = {0};
    expect(p, '{');
    skip_lines(p);
    while (!accept(p, '}')) ir_append(&block, parse_stmt(p));
    p->depth--;
    return block;
}

/* ---- Definitions ---- */

static void parse_record(parser *p)
{
    ir_type *record = parse_record_name(p), made = *record;
    if (record->alignment) reject(p, "$%s is defined twice", record->name);
    parse_members(p, ir_record_members, &made, NULL);
    if (made.bytes < 0 || made.bytes > LARGEST_TYPE || made.alignment < 1 ||
        made.alignment > LARGEST_TYPE || made.alignment & (made.alignment - 1))
        reject(p, "a record needs a size, and an alignment that is a power of two");
    expect(p, '{');
    for (skip_lines(p); !accept(p, '}'); end_line(p)) {
        ir_field field = {.offset = parse_count(p, LARGEST_TYPE)};
        field.name = parse_word(p);
        field.type = parse_type(p);
        if (field.type == &ir_void ||
            (!made.is_external && field.offset + field.type->bytes > made.bytes))
            reject(p, "%s does not fit its record", field.name);
        LIST_PUSH(p->unit->memory, made.fields, field);
    }
    *record = made;
}

static void parse_table(parser *p)
{
    ir_var *table = parse_declaration(p, VAR_TABLE);
    expect(p, '=');
    const char *digits = parse_string(p);
    if (table->type->bytes > LARGEST_TABLE || (int64_t)strlen(digits) > 2 * table->type->bytes)
        reject(p, "the table ^%s is too large", table->name);
    unsigned char *data = arena_alloc(p->unit->memory, (size_t)table->type->bytes + 1);
    for (table->data = data; *digits; digits += 2) *data++ = hex_byte(p, digits);
}

static void parse_function(parser *p)
{
    const symbol s = parse_symbol(p, '@');
    ir_function *function = ir_new_function(p->unit, s.name, parse_place(p, (ir_place){0}));
    shfree(p->locals);
    shfree(p->labels);
    expect(p, '(');
    for (skip_lines(p); !accept(p, ')'); skip_lines(p)) {
        if (function->parameters.count) expect(p, ','), skip_lines(p);
        LIST_PUSH(p->unit->memory, function->parameters, parse_declaration(p, VAR_PARAMETER));
    }
    function->result = parse_type(p);
    parse_members(p, ir_function_members, function, &function->attributes);
    if (function->linkage != LINKAGE_EXTERNAL) function->body = parse_block(p);
    if (function->linkage == LINKAGE_ENTRY) LIST_PUSH(p->unit->memory, p->unit->entries, function);
    if (function->linkage == LINKAGE_EXTERNAL)
        LIST_PUSH(p->unit->memory, p->unit->externals, function);
    define(p, &p->functions, s, function);
    p->function = function;
}

static void parse_kernel_part(parser *p, ir_kernel *kernel)
{
    if (accept_word(p, "accumulator")) {
        ir_accumulator *accumulator = parse_accumulator(p);
        if (accumulator->var) reject(p, "this accumulator is defined twice");
        accumulator->id = kernel->accumulators.count;
        accumulator->var = parse_known(p, '%', &p->locals);
        accumulator->type = parse_type(p);
        if (peek(p) == '@') accumulator->combine = parse_known(p, '@', &p->functions);
        parse_members(p, ir_accumulator_members, accumulator, NULL);
        LIST_PUSH(p->unit->memory, kernel->accumulators, accumulator);
        return;
    }
    if (accept_word(p, "extents")) {
        ir_var *parameter = parse_known(p, '%', &p->locals);
        PARSE_LIST(p, parameter->extents);
        return;
    }
    if (accept_word(p, "launcher")) {
        kernel->launcher = parse_known(p, '@', &p->functions);
        return;
    }
    if (accept_word(p, "bounds")) {
        PARSE_LIST(p, kernel->bounds);
        return;
    }
    if (!accept_word(p, "array"))
        expected(p, "accumulator, extents, launcher, bounds, array or '}'");
    ir_array array = {.name = parse_string(p)};
    array.parameter = parse_known(p, '%', &p->locals);
    array.element = parse_type(p);
    parse_members(p, ir_array_members, &array, &array.attributes);
    if (peek(p) == '#') array.accumulator = parse_accumulator(p);
    LIST_PUSH(p->unit->memory, kernel->arrays, array);
}

static void parse_kernel(parser *p)
{
    if (!p->function) reject(p, "a kernel must follow its function");
    ir_kernel *kernel = ARENA_NEW(p->unit->memory, ir_kernel);
    kernel->function = p->function;
    p->function = NULL;
    parse_members(p, ir_kernel_members, kernel, &kernel->attributes);
    expect(p, '{');
    for (skip_lines(p); !accept(p, '}'); end_line(p)) parse_kernel_part(p, kernel);
    if (ir_attribute_of(kernel->attributes, "on_host"))
        LIST_PUSH(p->unit->memory, p->unit->host_loops, kernel);
    else
        LIST_PUSH(p->unit->memory, p->unit->kernels, kernel);
}

static void parse_heading(parser *p)
{
    if (strncmp(p->at, "\xef\xbb\xbf", 3) == 0) p->at += 3;
    skip_lines(p);
    if (!accept_word(p, "weft_ir")) reject(p, "this is not Weft's IR, which starts with weft_ir");
    const int64_t version = parse_integer(p);
    if (version != WEFT_ABI_VERSION)
        reject(p, "this IR has version %lld, and this release reads %d; rebuild it from its source",
               (long long)version, WEFT_ABI_VERSION);
    end_line(p);
    if (!accept_word(p, "unit")) expected(p, "unit");
    p->unit->file = parse_string(p);
    parse_members(p, ir_unit_members, p->unit, &p->unit->attributes);
    end_line(p);
}

static void parse_unit(parser *p)
{
    for (parse_heading(p); peek(p); end_line(p)) {
        p->last = (ir_place){.file = p->unit->file};
        if (accept_word(p, "record"))
            parse_record(p);
        else if (accept_word(p, "table"))
            parse_table(p);
        else if (accept_word(p, "global"))
            parse_declaration(p, VAR_GLOBAL);
        else if (accept_word(p, "external"))
            LIST_PUSH(p->unit->memory, p->unit->external_values,
                      parse_declaration(p, VAR_EXTERNAL));
        else if (accept_word(p, "function"))
            parse_function(p);
        else if (accept_word(p, "kernel"))
            parse_kernel(p);
        else
            expected(p, "record, table, global, external, function or kernel");
    }
    if (p->function && p->function->linkage == LINKAGE_HELPER)
        expected(p, "a kernel for the last function");
    for (ptrdiff_t k = 0; k < shlen(p->records); k++) {
        const ir_type *record = p->records[k].value;
        if (!record->alignment) reject(p, "$%s is never defined", record->name);
    }
    for (ptrdiff_t k = 0; k < shlen(p->accumulators); k++)
        if (!((const ir_accumulator *)p->accumulators[k].value)->var)
            reject(p, "no kernel defines the accumulator #%s", p->accumulators[k].key);
}

const char *ir_parse(ir_unit *unit, const char *text)
{
    parser *p = ARENA_NEW(unit->memory, parser);
    *p = (parser){.unit = unit, .text = text, .at = text};
    if (!setjmp(p->stop)) parse_unit(p);
    entry **const tables[] = {&p->locals,    &p->labels,  &p->globals,
                              &p->functions, &p->records, &p->accumulators};
    for (size_t k = 0; k < sizeof tables / sizeof *tables; k++) shfree(*tables[k]);
    return p->fault ? p->fault : ir_verify(unit);
}
