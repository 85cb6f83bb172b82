/* Group variables that could overflow a thread's stack live in scratch that the runtime provides.
 * Those of fixed size come first, so that one register addresses them all. An item's arrays of
 * run-time length come last, each with room for its bound: a thread runs one item at a time. */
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
    return var->length || (var->is_group && type->bytes > largest);
}

static bool find_resident(ir_stmt *stmt, void *context)
{
    scratch_plan *plan = context;
    if (stmt->kind != STMT_DECLARE || !stmt->var->is_group || !belongs_in_scratch(stmt->var) ||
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
    const bounded_arrays arrays = find_bounded_arrays(unit, kernel);
    FOR_EACH(each, arrays) LIST_PUSH(unit->memory, plan.residents, each->var);
    return plan;
}

/* Moves `used` past a variable. */
static void write_advance(stmt_writer w, const ir_kernel *kernel, ir_var *used, const ir_var *var)
{
    ir_unit *unit = w.unit;
    const ir_expr *length =
        var->is_group ? var->length
                      : kernel->bounds.items[ir_attribute_integer(var->attributes, "bound")];
    ir_expr *count = length ? ir_copy_expr(unit, length) : ir_integer(unit, &ir_i64, 1);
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

static void lend_to_helper(ir_unit *unit, ir_function *root, const bounded_array *array,
                           ir_var *pointer)
{
    if (array->owner == root) return;
    /* Threaded parameters are told apart by name. */
    pointer->name = arena_format(unit->memory, "%s_%d", pointer->name, pointer->id);
    ir_walk_block(array->owner->body, &(ir_visitor){drop_declaration, NULL, unit});
    go_through_pointer(unit, array->owner->body, array->var, pointer);
    thread_parameter(unit, root, pointer);
}

void move_to_scratch(ir_unit *unit, ir_kernel *kernel, ir_var *scratch)
{
    scratch_plan plan = plan_scratch(unit, kernel);
    if (!plan.residents.count) return;
    const bounded_arrays arrays = find_bounded_arrays(unit, kernel);
    ir_function *function = kernel->function;
    const ir_block body = take_block(&function->body);
    const stmt_writer w = write_into(unit, function);
    ir_var *used = write_let(w, "used", ir_integer(unit, &ir_i64, 0));
    ir_walk_block(body, &(ir_visitor){drop_declaration, NULL, unit});
    var_list pointers = {0};
    FOR_EACH(var, plan.residents) {
        ir_expr *start = ir_offset(unit, ir_use(unit, scratch), ir_use(unit, used));
        ir_var *pointer = write_let(w, (*var)->name,
                                    ir_convert(unit, start, ir_pointer_type(unit, (*var)->type)));
        pointer->is_group = true;
        go_through_pointer(unit, body, *var, pointer);
        write_advance(w, kernel, used, *var);
        LIST_PUSH(unit->memory, pointers, pointer);
    }
    append_block(&function->body, body);
    ir_var **pointer = pointers.items + pointers.count - arrays.count;
    FOR_EACH(each, arrays) lend_to_helper(unit, function, each, *pointer++);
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

/* A function of the argument block that gives an int64. Its body may mention the parameters. */
static ir_function *open_sizer(ir_unit *unit, const ir_kernel *kernel, const char *ending)
{
    ir_function *sizer =
        new_entry(unit, kernel_symbol(unit, kernel, ending), kernel->function->place);
    sizer->result = &ir_i64;
    ir_var *block = ir_add_parameter(unit, sizer, "block", ir_pointer_type(unit, &ir_void));
    ir_set_text(unit, &block->attributes, "prefix", "const ");
    return sizer;
}

static void close_sizer(ir_unit *unit, ir_kernel *kernel, ir_function *sizer)
{
    ir_expr *typed = ir_convert(unit, ir_use(unit, sizer->parameters.items[0]),
                                ir_pointer_type(unit, argument_block_type(unit, kernel)));
    ir_var *const *parameter = kernel->function->parameters.items + kernel->dimensions;
    FOR_EACH(field, typed->type->element->fields)
        substitute_var(unit, sizer->body, *parameter++,
                       ir_member(unit, element_number(unit, typed, 0), field));
    copy_callees(unit, sizer);
}

static void size_bounds(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *sizer = open_sizer(unit, kernel, "bound");
    ir_var *which = ir_add_parameter(unit, sizer, "bound", &ir_u32);
    ir_expr *answer = ir_copy_expr(unit, kernel->bounds.items[0]);
    for (int k = 1; k < kernel->bounds.count; k++)
        answer = ir_select(
            unit, ir_binary(unit, OP_EQUAL, ir_use(unit, which), ir_integer(unit, &ir_u32, k)),
            ir_copy_expr(unit, kernel->bounds.items[k]), answer);
    write_return(write_into(unit, sizer), answer);
    close_sizer(unit, kernel, sizer);
}

void size_scratch(ir_unit *unit, ir_kernel *kernel)
{
    if (kernel->bounds.count) size_bounds(unit, kernel);
    if (!kernel->has_groups && !kernel->bounds.count) return;
    ir_function *sizer = open_sizer(unit, kernel, "scratch_bytes");
    const stmt_writer w = write_into(unit, sizer);
    ir_var *used = write_let(w, "used", ir_integer(unit, &ir_i64, 0));
    const scratch_plan plan = plan_scratch(unit, kernel);
    FOR_EACH(var, plan.residents) write_advance(w, kernel, used, *var);
    write_return(w, ir_use(unit, used));
    close_sizer(unit, kernel, sizer);
}
