/* One kernel's text: its helpers, and the functions that support/frame.h calls. What a thread keeps
 * from item to item is in `self`. Each name here that another kernel has too ends in an underscore,
 * as the user's do, so that libweft can tell fused kernels' apart. */
#include <inttypes.h>
#include <string.h>

#include "codegen/gpu/kernel.h"

/* Past this many nodes, the vendor's compiler decides what to inline. */
enum { MOST_INLINED_NODES = 400000 };

/* ---- Asserts, and the other hooks ---- */

static bool needs_self(printer *p, const ir_function *function)
{
    gpu_writer *w = p->context;
    return survey_function(&w->survey, function).kinds &
           (STMT_BIT(STMT_REDUCE) | STMT_BIT(STMT_ASSERT) | STMT_BIT(STMT_PRINT));
}

/* The printer asks for this as it starts on a helper. */
static const char *self_parameter(printer *p, const ir_function *function)
{
    ((gpu_writer *)p->context)->function = function;
    return needs_self(p, function) ? "struct weft_self_ *self" : NULL;
}

static const char *self_argument(printer *p, const ir_function *function)
{
    return needs_self(p, function) ? "self" : NULL;
}

/* Ends the block of a test that a thread has failed. */
static void print_leaving(printer *p)
{
    const gpu_writer *w = p->context;
    if (w->failure_label) {
        print_line(p, "goto failed%d;", w->failure_label);
    } else if (w->function->result == &ir_void) {
        print_line(p, "return;");
    } else {
        print_line(p, "%s = {0};", print_declarator(p, w->function->result, "none"));
        print_line(p, "return none;");
    }
    print_end(p);
}

static int number_of_assert(const gpu_kernel *about, const ir_stmt *stmt)
{
    int number = 0;
    while (number + 1 < about->asserts.count && !same_assert(about->asserts.items[number], stmt))
        number++;
    return number;
}

static bool print_own_stmt(printer *p, const ir_stmt *stmt)
{
    gpu_writer *w = p->context;
    if (stmt->kind == STMT_REDUCE) {
        print_folding(p, stmt);
    } else if (stmt->kind == STMT_ASSERT) {
        print_begin(p, "if (!%s)", print_operand(p, stmt->value));
        print_line(p, "weft_fail(&self->frame, %d);", number_of_assert(w->about, stmt));
        print_leaving(p);
    } else if (stmt->kind == STMT_CALL &&
               survey_function(&w->survey, stmt->value->function).kinds & STMT_BIT(STMT_ASSERT)) {
        print_plain_stmt(p, stmt);
        print_begin(p, "if (self->frame.has_failed)");
        print_leaving(p);
    } else {
        return print_group_stmt(p, stmt) ||
               (w->dialect->print.stmt && w->dialect->print.stmt(p, stmt));
    }
    return true;
}

static const char *print_own_expr(printer *p, const ir_expr *expr)
{
    const gpu_writer *w = p->context;
    const char *text = print_subscripted(p, expr);
    return text || !w->dialect->print.expr ? text : w->dialect->print.expr(p, expr);
}

/* ---- The argument block ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameter` is a name. */
#define FOR_VALUES(parameter, kernel)                                                             \
    for (ir_var **parameter = (kernel)->function->parameters.items + (kernel)->dimensions;        \
         parameter < (kernel)->function->parameters.items + (kernel)->function->parameters.count; \
         parameter++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void bind_parameters(printer *p, const ir_kernel *kernel, const char *block)
{
    FOR_VALUES(parameter, kernel) {
        print_bind(p, *parameter, NULL);
        if (block)
            print_bind(p, *parameter, print_format(p, "%s->%s", block, print_var(p, *parameter)));
    }
}

typedef struct {
    const char *text;
    const ir_type *type; /* NULL if there is no such member */
} member;

static member member_at(printer *p, member outer, int64_t offset, int64_t bytes)
{
    const ir_type *type = outer.type;
    if (offset < 0 || offset + bytes > type->bytes) return (member){0};
    if (type->kind == TYPE_ARRAY) {
        const int64_t each = type->element->bytes;
        const char *text = print_format(p, "%s[%" PRId64 "]", outer.text, offset / each);
        return member_at(p, (member){text, type->element}, offset % each, bytes);
    }
    if (type->kind != TYPE_RECORD)
        return type->bytes == bytes && type->kind != TYPE_FLOAT ? outer : (member){0};
    FOR_EACH(field, type->fields) {
        const char *text = print_format(p, "%s.%s", outer.text, print_field(p, type, field));
        const member found =
            member_at(p, (member){text, field->type}, offset - field->offset, bytes);
        if (found.type) return found;
    }
    return (member){0};
}

/* The pointer or integer at that place in the block. */
static member argument_at(printer *p, int64_t offset, int64_t bytes)
{
    FOR_VALUES(parameter, ((gpu_writer *)p->context)->kernel) {
        const member whole = {print_var(p, *parameter), (*parameter)->type};
        const member found = member_at(p, whole, offset - (*parameter)->offset, bytes);
        if (found.type) return found;
    }
    return (member){0};
}

static void print_known_values(printer *p, const weft_abi_gpu_kernel *d)
{
    for (uint32_t k = 0; k < d->pitch_count; k++)
        print_line(p, "if (WEFT_IS_ALIGNED) %s &= -WEFT_WIDTH;",
                   argument_at(p, d->pitches[k].offset, d->pitches[k].bytes).text);
    for (uint32_t k = 0; k < d->size_count; k++) {
        print_directive(p, print_format(p, "#ifdef WEFT_SIZE_%u", k));
        print_line(p, "%s = WEFT_SIZE_%u;",
                   argument_at(p, d->sizes[k].offset, d->sizes[k].bytes).text, k);
        print_directive(p, "#endif");
    }
}

static void print_begin_function(printer *p, const gpu_writer *w)
{
    const char *arrays = "";
    for (int k = 0; k < w->kernel->arrays.count; k++)
        arrays = print_format(p, "%s, WEFT_GLOBAL char *array%d", arrays, k);
    print_begin(p,
                "WEFT_INLINE void weft_begin_(struct weft_self_ *self, weft_frame *frame, "
                "struct weft_arguments_ *in%s)",
                arrays);
    print_line(p, "self->frame = *frame;");
    for (int k = 0; k < w->kernel->arrays.count; k++) {
        const member pointer = argument_at(p, w->kernel->arrays.items[k].offset, sizeof(void *));
        print_line(p, "%s = (%s)array%d;", pointer.text, print_type(p, pointer.type), k);
    }
    print_known_values(p, &w->about->descriptor);
    print_folds_begin(p);
    print_end(p);
    print_blank(p);
}

static void print_phase(printer *p, const char *signature, void (*print_body)(printer *))
{
    print_begin(p, "WEFT_INLINE void %s", signature);
    print_body(p);
    print_end(p);
    print_blank(p);
}

/* ---- The item ---- */

/* OpenCL wants local memory declared in the entry point, so the frame does that. */
static void print_group_macros(printer *p, const ir_kernel *kernel, var_list shared)
{
    const char *variables = "#define WEFT_GROUP_VARIABLES(in)";
    const char *arguments = "#define WEFT_GROUP_ARGUMENTS";
    bind_parameters(p, kernel, "in");
    for (int k = 0; k < shared.count; k++) {
        const ir_var *var = shared.items[k];
        variables =
            print_format(p, "%s WEFT_PLACE_%d(%s, shared%d, %s);", variables, k,
                         print_type(p, element_of_variable(var)), k,
                         var->length ? print_expr(p, var->length)
                                     : print_integer(p, &ir_i64, elements_of_variable(var)));
        arguments = print_format(p, "%s , shared%d", arguments, k);
    }
    print_directive(p, variables);
    print_directive(p, arguments);
    print_blank(p);
}

/* Gives the item its own copy of a parameter, or else the original. */
static void print_parameter(printer *p, const gpu_writer *w, const ir_var *parameter)
{
    const char *name = print_var(p, parameter);
    FOR_EACH(table, w->about->tables) {
        if (*table != parameter || !w->dialect->reads_in_place) continue;
        const char *type = print_type(p, parameter->type);
        print_line(p, "%s *%s = (%s *)(self->frame.block + %" PRId64 ");", type, name, type,
                   parameter->offset);
        print_bind(p, parameter, print_format(p, "(*%s)", name));
        return;
    }
    print_line(p, "%s = in->%s;", print_declarator(p, parameter->type, name), name);
}

static void print_item_function(printer *p, gpu_writer *w, var_list shared)
{
    const ir_function *function = w->function = w->kernel->function;
    const char *parameters = "";
    bind_parameters(p, w->kernel, NULL);
    for (int d = 0; d < 3; d++)
        parameters = d < w->kernel->dimensions
                         ? print_format(p, "%s, int64_t %s", parameters,
                                        print_var(p, function->parameters.items[d]))
                         : print_format(p, "%s, int64_t unused%d", parameters, d);
    FOR_EACH(var, shared) {
        const char *name = print_var(p, *var);
        parameters = print_format(p, "%s, WEFT_GROUP %s *%s", parameters,
                                  print_type(p, element_of_variable(*var)), name);
        print_bind(p, *var,
                   (*var)->type->kind == TYPE_ARRAY ? name : print_format(p, "(*%s)", name));
    }
    print_place(p, function->place);
    print_begin(p,
                "WEFT_INLINE void weft_item_(struct weft_self_ *self, "
                "const struct weft_arguments_ *in%s)",
                parameters);
    FOR_VALUES(parameter, w->kernel) {
        if (!(*parameter)->reduction) print_parameter(p, w, *parameter);
    }
    print_block(p, function->body);
    print_end(p);
    print_blank(p);
}

static void print_kernel(printer *p, gpu_writer *w)
{
    const ir_kernel *kernel = w->kernel;
    print_begin(p, "struct weft_self_");
    print_line(p, "weft_frame frame;");
    print_fold_members(p);
    p->depth--;
    print_line(p, "};");
    print_blank(p);
    print_needs_of_function(p, kernel->function);
    print_argument_block(p, kernel, "weft_arguments_");
    print_line(p, "struct weft_words_ { uint64_t words[%" PRId64 "]; };",
               kernel->argument_bytes ? (kernel->argument_bytes + 7) / 8 : 1);
    print_line(p, "union weft_block_ { struct weft_words_ words; struct weft_arguments_ typed; };");
    print_blank(p);

    bind_parameters(p, kernel, "in");
    print_begin_function(p, w);
    print_phase(p, "weft_settle_(struct weft_self_ *self)", print_folds_settle);
    print_phase(p, "weft_store_(struct weft_self_ *self)", print_folds_store);
    print_phase(p, "weft_finish_(struct weft_self_ *self, const struct weft_arguments_ *in)",
                print_folds_finish);
    const var_list shared = shared_variables(p->unit, kernel);
    if (kernel->has_groups) print_group_macros(p, kernel, shared);
    print_item_function(p, w, shared);
}

const char *kernel_text(ir_unit *unit, const gpu_kernel *about, const gpu_dialect *dialect)
{
    gpu_writer w = {.about = about, .kernel = about->kernel, .dialect = dialect};
    if (dialect->prepare) w.kernel = dialect->prepare(unit, about->kernel);
    print_dialect print = dialect->print;
    print.stmt = print_own_stmt;
    print.expr = print_own_expr;
    print.extra_parameter = self_parameter;
    print.extra_argument = self_argument;
    if (survey_function(&w.survey, w.kernel->function).size <= MOST_INLINED_NODES)
        print.function_prefix = "WEFT_INLINE ";

    arena_text text;
    printer *p = print_open(unit, &print, &w, arena_open_text(&text));
    p->is_embedded = true;
    print_kernel(p, &w);
    print_close(p);
    survey_end(&w.survey);
    return arena_close_text(unit->memory, &text);
}
