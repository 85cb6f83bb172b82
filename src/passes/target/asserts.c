/* Asserts in a target region, which has no way to abandon a thread but to return from each call. */
#include "passes/target/target.h"
#include "passes/thread_parameter.h"

typedef struct {
    ir_unit *unit;
    ir_var *failure; /* an external, until it is threaded */
    bool *may_fail;  /* by a function's id */
    const ir_function *function;
    ir_function *describer;
    int count;
} assert_lowerer;

static ir_expr *failure_of(const assert_lowerer *l)
{
    return ir_deref(l->unit, ir_use(l->unit, l->failure));
}

static void write_leaving(stmt_writer w, const ir_type *result)
{
    ir_var *zero = result == &ir_void ? NULL : write_unset(w, "zero", result);
    if (zero) w.block->last->zeroed = true;
    write_return(w, zero ? ir_use(w.unit, zero) : NULL);
}

static void describe(const assert_lowerer *l, const ir_stmt *stmt)
{
    ir_unit *unit = l->unit;
    ir_var *number = l->describer->parameters.items[0], *out = l->describer->parameters.items[1];
    const stmt_writer w =
        write_if(write_into(unit, l->describer), ir_binary(unit, OP_EQUAL, ir_use(unit, number),
                                                           ir_integer(unit, &ir_u32, l->count)));
    const char *file = stmt->place.line ? stmt->place.file : unit->file;
    write_set(w, member_named(unit, ir_use(unit, out), "file"),
              ir_string(unit, ir_file_name(unit, file)));
    write_set(w, member_named(unit, ir_use(unit, out), "condition"), ir_string(unit, stmt->text));
    write_set(w, member_named(unit, ir_use(unit, out), "line"),
              ir_integer(unit, &ir_u32, stmt->place.line));
}

static bool lower_assert(ir_stmt *stmt, void *context)
{
    assert_lowerer *l = context;
    ir_unit *unit = l->unit;
    if (stmt->kind != STMT_ASSERT &&
        !(stmt->kind == STMT_CALL && l->may_fail[stmt->value->function->id]))
        return true;
    l->may_fail[l->function->id] = true;
    ir_stmt *was;
    stmt_writer w = write_over(unit, stmt, &was);
    if (was->kind == STMT_CALL) {
        write_stmt(w, was);
        w = write_if(w, ir_convert(unit, failure_of(l), &ir_bool));
    } else {
        w = write_if(w, ir_unary(unit, OP_NOT, was->value));
        write_set(w, failure_of(l), ir_integer(unit, &ir_u32, ++l->count));
        describe(l, was);
    }
    write_leaving(w, l->function->result);
    return false;
}

static ir_function *new_describer(ir_unit *unit)
{
    ir_type *record = begin_record(unit, "weft_abi_target_assert", true);
    append_member(unit, record, "file", ir_pointer_type(unit, &ir_i8));
    append_member(unit, record, "condition", ir_pointer_type(unit, &ir_i8));
    append_member(unit, record, "line", &ir_u32);
    ir_function *function = new_entry(
        unit, arena_format(unit->memory, "weft_%s_describe_assert", unit->tag), (ir_place){0});
    ir_add_parameter(unit, function, "number", &ir_u32);
    ir_add_parameter(unit, function, "found", ir_pointer_type(unit, record));
    return function;
}

void lower_target_asserts(ir_unit *unit)
{
    const function_list functions = ir_functions_of(unit);
    const ir_type *pointer = ir_pointer_type(unit, &ir_u32);
    assert_lowerer l = {unit, ir_external_value(unit, "failure", pointer)->var,
                        ARENA_ARRAY(unit->memory, bool, unit->function_count),
                        .describer = new_describer(unit)};
    FOR_EACH(function, functions) {
        l.function = *function;
        ir_walk_block((*function)->body, &(ir_visitor){lower_assert, NULL, &l});
    }
    FOR_EACH(kernel, unit->kernels) {
        ir_function *function = (*kernel)->function;
        if (!((*kernel)->asserts = l.may_fail[function->id])) continue;
        thread_parameter(unit, function, l.failure);
        substitute_var(unit, function->body, l.failure,
                       ir_use(unit, add_state(unit, *kernel, "failure", pointer)));
    }
}
