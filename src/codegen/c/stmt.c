/* Statements. Two shapes keep them valid C++ too: where a function has jumps, a declaration is set
 * apart from its value, and a loop's step that is no expression follows the body, behind a label.
 */
#include <assert.h>
#include <inttypes.h>

#include <stb_ds.h>

#include "codegen/c/state.h"
#include "ir/build.h"

static const char *argument_list(printer *p, const ir_stmt *stmt)
{
    const char *text = "";
    FOR_EACH(argument, stmt->arguments)
        text = print_format(p, "%s%s%s", text, *text ? ", " : "", print_expr(p, *argument));
    return text;
}

static const char *assigned(printer *p, const ir_stmt *stmt, const char *value)
{
    return stmt->target ? print_format(p, "%s = %s", print_expr(p, stmt->target), value) : value;
}

static void print_declaration(printer *p, const ir_stmt *stmt)
{
    ir_var *var = stmt->var;
    const char *name = print_var(p, var);
    const bool is_scalar = var->type->kind < TYPE_ARRAY;
    const char *value = stmt->value                 ? print_expr(p, stmt->value)
                        : stmt->zeroed && is_scalar ? "0"
                                                    : NULL;
    const char *declarator = print_var_declarator(p, var);
    if (value && !p->state->has_jumps) {
        print_line(p, "%s = %s;", declarator, value);
        return;
    }
    print_line(p, "%s;", declarator);
    print_place(p, stmt->place);
    if (value)
        print_line(p, "%s = %s;", name, value);
    else if (stmt->zeroed)
        print_line(p, "weft_fill_bytes(%s%s, 0, %" PRId64 "UL);",
                   var->type->kind == TYPE_ARRAY ? "" : "&", name, var->type->bytes);
}

static void print_body(printer *p, ir_block block)
{
    print_block(p, block);
    print_end(p);
}

static void print_static_if(printer *p, const ir_stmt *stmt)
{
    print_directive(p, print_format(p, "#if %s", print_expr(p, stmt->value)));
    print_begin(p, "%s", "");
    print_body(p, stmt->body);
    if (stmt->other.first) {
        print_directive(p, "#else");
        print_begin(p, "%s", "");
        print_body(p, stmt->other);
    }
    print_directive(p, "#endif");
}

static void print_if(printer *p, const ir_stmt *stmt)
{
    if (ir_attribute_of(stmt->attributes, "static")) {
        print_static_if(p, stmt);
        return;
    }
    print_begin(p, "if (%s)", print_expr(p, stmt->value));
    print_block(p, stmt->body);
    if (stmt->other.first) {
        p->depth--;
        print_begin(p, "} else");
        print_block(p, stmt->other);
    }
    print_end(p);
}

/* The step as one expression, or NULL if it needs statements. */
static const char *step_expression(printer *p, ir_block step)
{
    const char *text = "";
    FOR_STATEMENTS(stmt, step) {
        if (stmt->kind != STMT_ASSIGN || stmt->target->kind != EXPR_VAR) return NULL;
        text = print_format(p, "%s%s %s", text, *text ? "," : "",
                            assigned(p, stmt, print_expr(p, stmt->value)));
    }
    return text;
}

static void print_loop(printer *p, const ir_stmt *stmt)
{
    const char *step = step_expression(p, stmt->other);
    print_begin(p, "for (;%s%s;%s)", stmt->value ? " " : "",
                stmt->value ? print_expr(p, stmt->value) : "", step ? step : "");
    if (step) {
        print_body(p, stmt->body);
        return;
    }
    const int label = p->state->continue_label = ++p->state->continue_labels;
    print_begin(p, "%s", "");
    print_body(p, stmt->body);
    print_line(p, "continue%d:;", label);
    print_body(p, stmt->other);
}

const char *print_atomic_name(printer *p, const ir_stmt *stmt)
{
    static const char *const names[] = {
        "add", "sub", "min", "max", "and", "or", "xor", "exchange", "compare_exchange", "load"};
    return print_format(p, "weft_atomic_%s_%s", names[stmt->atomic],
                        ir_type_suffix(stmt->arguments.items[1]->type));
}

static void print_atomic(printer *p, const ir_stmt *stmt)
{
    const char *call =
        print_format(p, "%s(%s)", print_atomic_name(p, stmt), argument_list(p, stmt));
    print_line(p, "%s;", assigned(p, stmt, call));
}

static void print_simple(printer *p, const ir_stmt *stmt)
{
    switch (stmt->kind) {
    case STMT_DECLARE: print_declaration(p, stmt); break;
    case STMT_ASSIGN:
    case STMT_CALL: print_line(p, "%s;", assigned(p, stmt, print_expr(p, stmt->value))); break;
    case STMT_CASE:
        if (stmt->value)
            print_line(p, "case %s:;", print_expr(p, stmt->value));
        else
            print_line(p, "default:;");
        break;
    case STMT_BREAK: print_line(p, "break;"); break;
    case STMT_CONTINUE:
        if (p->state->continue_label)
            print_line(p, "goto continue%d;", p->state->continue_label);
        else
            print_line(p, "continue;");
        break;
    case STMT_RETURN:
        print_line(p, "return%s%s;", stmt->value ? " " : "",
                   stmt->value ? print_expr(p, stmt->value) : "");
        break;
    case STMT_LABEL: print_line(p, "label%d:;", stmt->label); break;
    case STMT_GOTO: print_line(p, "goto label%d;", stmt->label); break;
    case STMT_ATOMIC: print_atomic(p, stmt); break;
    case STMT_COPY: print_line(p, "weft_copy_bytes(%s);", argument_list(p, stmt)); break;
    case STMT_FILL: print_line(p, "weft_fill_bytes(%s);", argument_list(p, stmt)); break;
    case STMT_PRINT:
        print_line(p, "weft_printf(%s%s%s);", print_string(p, stmt->text),
                   stmt->arguments.count ? ", " : "", argument_list(p, stmt));
        break;
    case STMT_ASSERT:
        print_line(p, "weft_assert(%s, %s, %d, %s);", print_expr(p, stmt->value),
                   print_string(p, ir_file_name(p->unit, stmt->place.file)), stmt->place.line,
                   print_string(p, stmt->text));
        break;
    default: assert(!"a pass lowers item loops, reductions, `once` and barriers");
    }
}

void print_stmt(printer *p, const ir_stmt *stmt)
{
    const int outer_label = p->state->continue_label;
    if (stmt->kind == STMT_LOOP) p->state->continue_label = 0;
    const char *pragma = ir_attribute_text(stmt->attributes, "pragma");
    if (pragma) print_line(p, "%s", pragma);
    print_place(p, stmt->place);
    if (!p->dialect->stmt || !p->dialect->stmt(p, stmt)) {
        switch (stmt->kind) {
        case STMT_BLOCK:
            if (stmt->text) print_line(p, "/* %s */", stmt->text);
            if (stmt->text && !stmt->body.first) break;
            print_begin(p, "%s", "");
            print_body(p, stmt->body);
            break;
        case STMT_SWITCH:
            print_begin(p, "switch (%s)", print_expr(p, stmt->value));
            print_body(p, stmt->body);
            break;
        case STMT_IF: print_if(p, stmt); break;
        case STMT_LOOP: print_loop(p, stmt); break;
        default: print_simple(p, stmt);
        }
    }
    p->state->continue_label = outer_label;
}

void print_block(printer *p, ir_block block)
{
    FOR_STATEMENTS(stmt, block) print_stmt(p, stmt);
}
