/* Prints the IR. Names and numbers are dealt out in order of first mention, never from ids or
 * addresses, so two units of the same shape print the same. Records and globals are found while the
 * functions are printed, and then put in front of them. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <stb_ds.h>
#include <weft/abi.h>

#include "ir/build.h"
#include "ir/members.h"
#include "ir/text.h"

typedef struct {
    struct {
        const void *key;
        int value;
    } *numbers; /* from 1, among the things of its name */
    struct {
        const char *key;
        int value;
    } *counts;
} scope;

typedef struct {
    ir_unit *unit;
    FILE *out;
    bool with_places;
    ir_place last; /* that was printed */
    scope locals, labels, globals, functions, records, accumulators, done;
    LIST(const ir_type *) met_records;
    LIST(const ir_var *) met_globals;
} writer;

static void write_expr(writer *w, const ir_expr *expr);
static void write_block(writer *w, ir_block block, int depth);

static void clear(scope *s)
{
    hmfree(s->numbers);
    shfree(s->counts);
}

static int number_in(scope *s, const void *thing, const char *name)
{
    int number = hmget(s->numbers, thing);
    if (number) return number;
    number = shget(s->counts, name) + 1;
    shput(s->counts, name, number);
    hmput(s->numbers, thing, number);
    return number;
}

static bool is_new(scope *s, const void *thing)
{
    return !hmget(s->numbers, thing);
}

static void write_string(writer *w, const char *text)
{
    fputc('"', w->out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            fprintf(w->out, "\\%02x", *c);
        else
            fputc(*c, w->out);
    fputc('"', w->out);
}

static void write_word(writer *w, const char *word)
{
    bool is_plain = *word && !isdigit((unsigned char)*word);
    for (const char *c = word; *c; c++)
        is_plain &= *c == '_' || (*c > 0 && isalnum((unsigned char)*c));
    if (is_plain)
        fputs(word, w->out);
    else
        write_string(w, word);
}

static void write_name(writer *w, char sigil, scope *s, const void *thing, const char *name)
{
    if (!name) name = "";
    const int number = number_in(s, thing, name);
    fputc(sigil, w->out);
    write_word(w, name);
    if (number > 1) fprintf(w->out, ".%d", number);
}

static bool is_same_place(ir_place a, ir_place b)
{
    if (!a.line || !b.line) return a.line == b.line;
    return a.line == b.line && a.column == b.column && strcmp(a.file, b.file) == 0;
}

/* The file and the line are left out while they stay the same. */
static void write_place(writer *w, const char *lead, ir_place place, ir_place implied)
{
    if (!w->with_places || is_same_place(place, implied)) return;
    fprintf(w->out, "%s!", lead);
    if (!place.line) {
        fputs("0:0", w->out);
        return;
    }
    const bool is_other_file = strcmp(place.file, w->last.file) != 0;
    if (is_other_file) {
        write_string(w, ir_file_name(w->unit, place.file));
        fputc(':', w->out);
    }
    if (is_other_file || place.line != w->last.line) fprintf(w->out, "%d:", place.line);
    fprintf(w->out, "%d", place.column);
    w->last = place;
}

static void begin_definition(writer *w, const char *keyword)
{
    w->last = (ir_place){.file = w->unit->file};
    fprintf(w->out, "%s ", keyword);
}

static bool is_users_record(const ir_type *type)
{
    return type->kind == TYPE_RECORD && type != &ir_loc && type != &ir_exact;
}

/* External records of one name are one type. */
static const ir_type *meet_record(writer *w, const ir_type *type)
{
    if (!is_new(&w->records, type)) return type;
    FOR_EACH(met, w->met_records)
        if (type->is_external && ir_type_equal(*met, type)) return *met;
    LIST_PUSH(w->unit->memory, w->met_records, type);
    return type;
}

static void write_type(writer *w, const ir_type *type)
{
    for (; type->element; type = type->element) {
        if (type->kind == TYPE_ARRAY) fprintf(w->out, "[%" PRId64 "]", type->count);
        if (type->kind == TYPE_VECTOR) fprintf(w->out, "<%" PRId64 ">", type->count);
        if (type->kind == TYPE_POINTER) fputc('*', w->out);
        if (type->space) fprintf(w->out, "%s ", ir_space_names[type->space]);
    }
    if (is_users_record(type))
        write_name(w, '$', &w->records, meet_record(w, type), type->name);
    else
        fputs(ir_name_of_type(type), w->out);
}

static void write_members(writer *w, const ir_member_row *row, const void *node,
                          const ir_attribute *more)
{
    const char *separator = " [";
    for (; row->name; row++) {
        const int64_t value = ir_member_get(row, node);
        if (!value) continue;
        fprintf(w->out, "%s%s%s", separator, row->name, row->kind == MEMBER_BOOL ? "" : "=");
        separator = " ";
        if (row->values)
            fputs(row->values[value], w->out);
        else if (row->kind == MEMBER_TEXT)
            write_string(w, (const char *)(intptr_t)value);
        else if (row->kind != MEMBER_BOOL)
            fprintf(w->out, "%" PRId64, value);
    }
    for (; more; more = more->next, separator = " ") {
        fprintf(w->out, "%s+", separator);
        write_word(w, more->name);
        fputc('=', w->out);
        if (more->text)
            write_string(w, more->text);
        else
            fprintf(w->out, "%" PRId64, more->integer);
    }
    if (!separator[1]) fputc(']', w->out);
}

/* ---- Variables and expressions ---- */

static void write_var(writer *w, const ir_var *var)
{
    const bool is_global = var->storage >= VAR_TABLE;
    if (is_global && is_new(&w->globals, var)) LIST_PUSH(w->unit->memory, w->met_globals, var);
    write_name(w, is_global ? '^' : '%', is_global ? &w->globals : &w->locals, var, var->name);
}

static void write_list(writer *w, const char *lead, ir_expr *const *items, int count)
{
    fprintf(w->out, "%s(", lead);
    for (int k = 0; k < count; k++) {
        if (k) fputs(", ", w->out);
        write_expr(w, items[k]);
    }
    fputc(')', w->out);
}

static bool find_later(ir_expr *expr, void *context)
{
    const ir_var **var = context;
    if (*var && expr->kind == EXPR_VAR && expr->var->storage == VAR_PARAMETER &&
        expr->var->offset > (*var)->offset)
        *var = NULL;
    return true;
}

/* Extents that name a later parameter, as an index's do, are written with the kernel. */
static bool has_late_extents(const ir_var *var)
{
    const ir_var *early = var;
    FOR_EACH(extent, var->extents) ir_walk_expr(*extent, &(ir_visitor){NULL, find_later, &early});
    return !early || (var->extents.count && var->type->kind == TYPE_INT);
}

static void write_declaration(writer *w, const ir_var *var)
{
    write_var(w, var);
    write_place(w, "", var->place, (ir_place){0});
    fputs(": ", w->out);
    write_type(w, var->type);
    if (var->length) write_list(w, " length", &var->length, 1);
    if (var->identity) write_list(w, " identity", &var->identity, 1);
    if (var->extents.count && !has_late_extents(var))
        write_list(w, " extents", var->extents.items, var->extents.count);
    write_members(w, ir_var_members, var, var->attributes);
}

/* With the fewest digits that give the same number. An unusual NaN has its double's fraction. */
static void write_real(writer *w, const ir_type *type, double real)
{
    const uint64_t quiet = UINT64_C(1) << 51;
    uint64_t fraction;
    memcpy(&fraction, &real, sizeof real);
    fraction %= 2 * quiet;
    char text[32];
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        const double read = strtod(text, NULL);
        if ((type == &ir_f32 ? (float)read : read) == real) break;
    }
    fputs(text, w->out);
    if (isnan(real) && fraction != quiet) fprintf(w->out, "(0x%" PRIx64 ")", fraction);
}

static void write_constant(writer *w, const ir_expr *expr)
{
    const ir_type *type = ir_lane_type(expr->type);
    if (type->kind == TYPE_FLOAT)
        write_real(w, type, expr->real);
    else
        fprintf(w->out, type->is_signed ? "%" PRId64 : "%" PRIu64, expr->integer);
    fputc(':', w->out);
    write_type(w, expr->type);
}

static void write_accumulator(writer *w, const ir_accumulator *accumulator)
{
    fprintf(w->out, "#%d", number_in(&w->accumulators, accumulator, ""));
}

static void write_operands(writer *w, const ir_expr *expr)
{
    const char *separator = "";
    fputc('(', w->out);
    if (expr->kind == EXPR_PARTIAL) write_accumulator(w, expr->accumulator);
    if (expr->kind == EXPR_STRING || (expr->kind == EXPR_BUILTIN && expr->op == OP_MATH)) {
        write_string(w, expr->text);
        separator = ", ";
    }
    const ir_expr *const operands[] = {expr->a, expr->b, expr->c, expr->stride, expr->extent};
    static const char *const labels[] = {"", "", "", "stride=", "extent="};
    for (int k = 0; k < 5 + expr->arguments.count; k++) {
        if (k < 5 && !operands[k]) continue;
        fprintf(w->out, "%s%s", separator, k < 5 ? labels[k] : "");
        write_expr(w, k < 5 ? operands[k] : expr->arguments.items[k - 5]);
        separator = ", ";
    }
    if (expr->kind == EXPR_MEMBER) {
        fputs(", ", w->out);
        write_word(w, expr->field->name);
    }
    fputc(')', w->out);
}

static void write_expr(writer *w, const ir_expr *expr)
{
    if (expr->kind == EXPR_CONSTANT) {
        write_constant(w, expr);
    } else if (expr->kind == EXPR_VAR) {
        write_var(w, expr->var);
    } else {
        const char *name = ir_expr_rows[expr->kind].name;
        if (expr->kind == EXPR_CALL)
            write_name(w, '@', &w->functions, expr->function, expr->function->name);
        else
            fputs(*name ? name : ir_op_rows[expr->op].name, w->out);
        const ir_type *implied = ir_implied_type(w->unit, expr);
        if (!implied || !ir_type_equal(implied, expr->type)) {
            fputc('<', w->out);
            write_type(w, expr->type);
            fputc('>', w->out);
        }
        write_operands(w, expr);
    }
    write_place(w, "", expr->place, expr->a ? expr->a->place : (ir_place){0});
}

/* ---- Statements ---- */

static void write_heading(writer *w, const ir_stmt *stmt)
{
    const struct ir_stmt_row *row = &ir_stmt_rows[stmt->kind];
    const unsigned parts = row->required | row->optional;
    fputs(row->name, w->out);
    write_place(w, "", stmt->place, (ir_place){0});
    write_members(w, ir_stmt_members, stmt, stmt->attributes);
    if (parts & PART_LABEL)
        fprintf(w->out, " %d", number_in(&w->labels, (void *)(intptr_t)(stmt->label + 1), ""));
    if (parts & PART_ACCUMULATOR) fputc(' ', w->out), write_accumulator(w, stmt->accumulator);
    FOR_EACH(accumulator, stmt->accumulators)
        fputc(' ', w->out), write_accumulator(w, *accumulator);
    if (parts & PART_TEXT && stmt->text) fputc(' ', w->out), write_string(w, stmt->text);
    if (parts & PART_VAR) fputc(' ', w->out), write_declaration(w, stmt->var);
    if (stmt->target) fputc(' ', w->out), write_expr(w, stmt->target);
    if (stmt->target || (parts & PART_VAR && stmt->value)) fputs(" =", w->out);
    if (stmt->value) fputc(' ', w->out), write_expr(w, stmt->value);
    if (stmt->arguments.count) write_list(w, " ", stmt->arguments.items, stmt->arguments.count);
}

static void write_block(writer *w, ir_block block, int depth)
{
    enum { DEEPEST_INDENT = 40 };
    const int indent = 4 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
    fputs(" {\n", w->out);
    FOR_STATEMENTS(stmt, block) {
        fprintf(w->out, "%*s", indent + 4, "");
        write_heading(w, stmt);
        if (ir_stmt_rows[stmt->kind].required & PART_BODY) write_block(w, stmt->body, depth + 1);
        if (stmt->other.first) {
            fputs(stmt->kind == STMT_IF ? " else" : " step", w->out);
            write_block(w, stmt->other, depth + 1);
        }
        fputc('\n', w->out);
    }
    fprintf(w->out, "%*s}", indent, "");
}

/* ---- Definitions ---- */

static void write_function(writer *w, const ir_function *function);

static bool write_callee(ir_expr *expr, void *w)
{
    if (expr->kind == EXPR_CALL) write_function(w, expr->function);
    return true;
}

static void write_function(writer *w, const ir_function *function)
{
    if (!is_new(&w->functions, function)) return;
    number_in(&w->functions, function, function->name);
    const ir_visitor callees = {NULL, write_callee, w};
    FOR_EACH(parameter, function->parameters)
        FOR_EACH(extent, (*parameter)->extents) ir_walk_expr(*extent, &callees);
    ir_walk_block(function->body, &callees);

    const bool is_external = function->linkage == LINKAGE_EXTERNAL;
    clear(&w->locals);
    clear(&w->labels);
    begin_definition(w, "\nfunction");
    write_name(w, '@', &w->functions, function, function->name);
    write_place(w, "", function->place, (ir_place){0});
    fputc('(', w->out);
    FOR_EACH(parameter, function->parameters) {
        if (parameter != function->parameters.items) fputs(is_external ? ", " : ",", w->out);
        if (!is_external) fputs("\n    ", w->out);
        write_declaration(w, *parameter);
    }
    fputs(function->parameters.count && !is_external ? "\n): " : "): ", w->out);
    write_type(w, function->result);
    write_members(w, ir_function_members, function, function->attributes);
    if (!is_external) write_block(w, function->body, 0);
    fputc('\n', w->out);
}

/* It follows its function, whose variables it names. */
static void write_kernel(writer *w, const ir_kernel *kernel)
{
    if (kernel->launcher) write_function(w, kernel->launcher);
    write_function(w, kernel->function);
    fputs("kernel", w->out);
    write_members(w, ir_kernel_members, kernel, kernel->attributes);
    fputs(" {\n", w->out);
    if (kernel->launcher) {
        fputs("    launcher ", w->out);
        write_name(w, '@', &w->functions, kernel->launcher, kernel->launcher->name);
        fputc('\n', w->out);
    }
    FOR_EACH(each, kernel->accumulators) {
        fputs("    accumulator ", w->out);
        write_accumulator(w, *each);
        fputc(' ', w->out);
        write_var(w, (*each)->var);
        fputs(": ", w->out);
        write_type(w, (*each)->type);
        if ((*each)->combine) {
            fputc(' ', w->out);
            write_name(w, '@', &w->functions, (*each)->combine, (*each)->combine->name);
        }
        write_members(w, ir_accumulator_members, *each, NULL);
        fputc('\n', w->out);
    }
    FOR_EACH(each, kernel->function->parameters) {
        if (!has_late_extents(*each)) continue;
        fputs("    extents ", w->out);
        write_var(w, *each);
        write_list(w, " ", (*each)->extents.items, (*each)->extents.count);
        fputc('\n', w->out);
    }
    if (kernel->bounds.count) {
        write_list(w, "    bounds", kernel->bounds.items, kernel->bounds.count);
        fputc('\n', w->out);
    }
    FOR_EACH(array, kernel->arrays) {
        fputs("    array ", w->out);
        write_string(w, array->name);
        fputc(' ', w->out);
        write_var(w, array->parameter);
        fputs(": ", w->out);
        write_type(w, array->element);
        write_members(w, ir_array_members, array, array->attributes);
        if (array->accumulator) fputc(' ', w->out), write_accumulator(w, array->accumulator);
        fputc('\n', w->out);
    }
    fputs("}\n", w->out);
}

static void write_global(writer *w, const ir_var *var)
{
    begin_definition(w, var->storage == VAR_TABLE    ? "\ntable"
                        : var->storage == VAR_GLOBAL ? "\nglobal"
                                                     : "\nexternal");
    write_declaration(w, var);
    if (var->storage == VAR_TABLE) {
        int64_t bytes = var->type->bytes;
        while (bytes && !var->data[bytes - 1]) bytes--;
        fputs(" = \"", w->out);
        for (int64_t k = 0; k < bytes; k++) fprintf(w->out, "%02x", var->data[k]);
        fputc('"', w->out);
    }
    fputc('\n', w->out);
}

/* After the records that it holds. Those that it points to may come later. */
static void write_record(writer *w, const ir_type *record)
{
    if (!is_new(&w->done, record)) return;
    number_in(&w->done, record, "");
    FOR_EACH(field, record->fields) {
        const ir_type *held = field->type->kind == TYPE_ARRAY ? field->type->element : field->type;
        if (is_users_record(held)) write_record(w, meet_record(w, held));
    }
    begin_definition(w, "\nrecord");
    write_type(w, record);
    write_members(w, ir_record_members, record, NULL);
    fputs(" {\n", w->out);
    FOR_EACH(field, record->fields) {
        fprintf(w->out, "    %" PRId64 " ", field->offset);
        write_word(w, field->name);
        fputs(": ", w->out);
        write_type(w, field->type);
        fputc('\n', w->out);
    }
    fputs("}\n", w->out);
}

void ir_print(ir_unit *unit, bool with_places, FILE *out)
{
    writer w = {.unit = unit, .with_places = with_places};
    arena_text text;
    w.out = arena_open_text(&text);
    FOR_EACH(kernel, unit->kernels) write_kernel(&w, *kernel);
    FOR_EACH(loop, unit->host_loops) write_kernel(&w, *loop);
    FOR_EACH(entry, unit->entries) write_function(&w, *entry);
    const char *functions = arena_close_text(unit->memory, &text);
    w.out = arena_open_text(&text);
    FOR_EACH(var, w.met_globals) write_global(&w, *var);
    const char *globals = arena_close_text(unit->memory, &text);

    w.out = out;
    fprintf(out, "weft_ir %d\nunit ", WEFT_ABI_VERSION);
    write_string(&w, ir_file_name(unit, unit->file));
    write_members(&w, ir_unit_members, unit, unit->attributes);
    fputc('\n', out);
    for (int k = 0; k < w.met_records.count; k++) write_record(&w, w.met_records.items[k]);
    fputs(globals, out);
    fputs(functions, out);
    scope *const scopes[] = {&w.locals,  &w.labels,       &w.globals, &w.functions,
                             &w.records, &w.accumulators, &w.done};
    for (size_t k = 0; k < sizeof scopes / sizeof *scopes; k++) clear(scopes[k]);
}
