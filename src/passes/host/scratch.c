/* Group variables that could overflow a thread's stack live in scratch that the runtime provides.
 * Those of fixed size come first, so that one register addresses them all. */
#include "ir/writer.h"
#include "passes/host/host.h"
#include "passes/thread_parameter.h"

/* On the stack, the compiler can keep a struct's members in registers. */
enum { LARGEST_STACK_ARRAY = 256, LARGEST_STACK_RECORD = 2048 };

typedef struct {
    ir_unit *unit;
    var_list residents;
    bool takes_sized;
} scratch_plan;

bool belongs_in_scratch(const ir_var *var)
{
    const ir_type *type = var->type;
    const int64_t largest = type->kind == TYPE_ARRAY ? LARGEST_STACK_ARRAY : LARGEST_STACK_RECORD;
    return var->is_group && (var->length || type->bytes > largest);
}

static bool find_resident(ir_stmt *stmt, void *context)
{
    scratch_plan *plan = context;
    if (stmt->kind != STMT_DECLARE || !belongs_in_scratch(stmt->var) ||
        !stmt->var->length == plan->takes_sized)
        return true;
    FOR_EACH(known, plan->residents)
        if (*known == stmt->var) return true;
    LIST_PUSH(plan->unit->memory, plan->residents, stmt->var);
    return true;
}

static scratch_plan plan_scratch(ir_unit *unit, const ir_kernel *kernel)
{
    scratch_plan plan = {.unit = unit};
    ir_walk_block(kernel->function->body, &(ir_visitor){find_resident, NULL, &plan});
    plan.takes_sized = true;
    ir_walk_block(kernel->function->body, &(ir_visitor){find_resident, NULL, &plan});
    return plan;
}

/* Moves `used` past a variable. */
static void write_advance(stmt_writer w, ir_var *used, const ir_var *var)
{
    ir_unit *unit = w.unit;
    ir_expr *count = var->length ? ir_copy_expr(unit, var->length) : ir_integer(unit, &ir_i64, 1);
    ir_expr *bytes =
        ir_integer(unit, &ir_i64, (var->length ? var->type->element : var->type)->bytes);
    write_set(w, ir_use(unit, used),
              ir_external(unit, "weft_scratch_after", &ir_i64, true,
                          IR_LIST(ir_use(unit, used), count, bytes)));
}

static bool drop_declaration(ir_stmt *stmt, void *unit)
{
    if (stmt->kind == STMT_DECLARE && belongs_in_scratch(stmt->var))
        overwrite_stmt(stmt, initialisation(unit, stmt));
    return true;
}

void move_to_scratch(ir_unit *unit, ir_kernel *kernel, ir_var *scratch)
{
    scratch_plan plan = plan_scratch(unit, kernel);
    if (!plan.residents.count) return;
    ir_function *function = kernel->function;
    const ir_block body = take_block(&function->body);
    const stmt_writer w = write_into(unit, function);
    ir_var *used = write_let(w, "used", ir_integer(unit, &ir_i64, 0));
    ir_walk_block(body, &(ir_visitor){drop_declaration, NULL, unit});
    FOR_EACH(var, plan.residents) {
        ir_expr *start = ir_offset(unit, ir_use(unit, scratch), ir_use(unit, used));
        ir_var *pointer = write_let(w, (*var)->name,
                                    ir_convert(unit, start, ir_pointer_type(unit, (*var)->type)));
        pointer->is_group = true;
        go_through_pointer(unit, body, *var, pointer);
        write_advance(w, used, *var);
    }
    append_block(&function->body, body);
}

void use_scratch(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry = required_entry(unit, kernel);
    if (!entry || !plan_scratch(unit, kernel).residents.count) return;
    const ir_block rest = take_block(&entry->body);
    ir_var *scratch = write_let(
        write_into(unit, entry), "scratch",
        ir_convert(unit, task_member(unit, entry, "scratch"), ir_pointer_type(unit, &ir_u8)));
    append_block(&entry->body, rest);
    move_to_scratch(unit, kernel, scratch);
    thread_parameter(unit, entry, scratch);
}

static bool call_twin(ir_expr *expr, void *twins)
{
    if (expr->kind == EXPR_CALL && expr->function->linkage != LINKAGE_EXTERNAL)
        expr->function = ((ir_function **)twins)[expr->function->id];
    return true;
}

/* Later passes give the kernels' helpers parameters that this function could not supply. */
static void copy_callees(ir_unit *unit, ir_function *root)
{
    ir_function **twins = ARENA_ARRAY(unit->memory, ir_function *, unit->function_count);
    const function_list functions = ir_functions_from(unit, root);
    FOR_EACH(each, functions) {
        ir_function *twin = twins[(*each)->id] =
            *each == root ? root : ir_copy_function(unit, *each);
        ir_walk_block(twin->body, &(ir_visitor){NULL, call_twin, twins});
    }
}

void size_scratch(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    ir_function *sizer =
        new_entry(unit, kernel_symbol(unit, kernel, "scratch_bytes"), kernel->function->place);
    sizer->result = &ir_i64;
    ir_var *block = ir_add_parameter(unit, sizer, "block", ir_pointer_type(unit, &ir_void));
    ir_set_text(unit, &block->attributes, "prefix", "const ");

    const stmt_writer w = write_into(unit, sizer);
    ir_expr *typed = ir_convert(unit, ir_use(unit, block),
                                ir_pointer_type(unit, argument_block_type(unit, kernel)));
    ir_var *used = write_let(w, "used", ir_integer(unit, &ir_i64, 0));
    const scratch_plan plan = plan_scratch(unit, kernel);
    FOR_EACH(var, plan.residents) write_advance(w, used, *var);
    write_return(w, ir_use(unit, used));
    ir_var *const *parameter = kernel->function->parameters.items + kernel->dimensions;
    FOR_EACH(field, typed->type->element->fields)
        substitute_var(unit, sizer->body, *parameter++,
                       ir_member(unit, element_number(unit, typed, 0), field));
    copy_callees(unit, sizer);
}
