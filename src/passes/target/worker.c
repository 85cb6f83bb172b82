/* A kernel's worker, which runs its stretch of the tasks, and the target region that starts it. */
#include <string.h>

#include <weft/abi_target.h>

#include "passes/host/host.h"
#include "passes/target/target.h"

/* Items that are apart share no memory of the loop's own. Light ones also do little but load, so
 * that several can be in flight. */
typedef enum { ITEMS_ANY, ITEMS_APART, ITEMS_LIGHT } item_class;

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
    const ir_type *launch_type, *point_type;
    bool keeps_partials;
    item_class items;

    /* In the function that is being written. */
    ir_var *launch;
    var_list arguments;
    ir_expr *scratch;
} worker;

static item_class classify(const ir_kernel *kernel)
{
    enum { MOST_LIGHT_COST = 32 };
    if (kernel->has_groups || kernel->asserts ||
        ir_attribute_integer(kernel->attributes, "frame_bytes"))
        return ITEMS_ANY;
    bool only_loads = true;
    FOR_EACH(array, kernel->arrays) {
        if (array->accumulator && ir_reduces_elements(array->accumulator)) return ITEMS_ANY;
        only_loads &= array->accumulator || !array->is_written;
    }
    return only_loads && kernel->item_cost <= MOST_LIGHT_COST ? ITEMS_LIGHT : ITEMS_APART;
}

/* ---- Records ---- */

static ir_type *support_record(ir_unit *unit, const char *name, const char *const *integers)
{
    ir_type *record = begin_record(unit, name, true);
    for (; *integers; integers++) append_member(unit, record, *integers, &ir_i64);
    return record;
}

static const ir_type *partials_type(ir_unit *unit)
{
    ir_type *record = support_record(unit, "weft_abi_target_partials",
                                     (const char *[]){"elements", "copies", NULL});
    append_member(unit, record, "memory", ir_pointer_type(unit, &ir_void));
    return record;
}

/* All that the region needs, so that one copy takes it to the device. */
static const ir_type *launch_type(ir_unit *unit, const ir_kernel *kernel)
{
    ir_type *plan =
        support_record(unit, "weft_abi_target_plan", (const char *[]){"items", "tasks", NULL});
    for (const char *const *name = (const char *[]){"lo", "hi", "side", NULL}; *name; name++)
        append_member(unit, plan, *name, ir_array_type(unit, &ir_i64, 3));
    plan->bytes = sizeof(weft_abi_target_plan);
    ir_type *launch =
        begin_record(unit, arena_format(unit->memory, "%s_launch", kernel->function->name), false);
    append_member(unit, launch, "plan", plan);
    int reductions = 0;
    FOR_EACH(array, kernel->arrays) reductions += array->accumulator != NULL;
    if (reductions)
        append_member(unit, launch, "partials",
                      ir_array_type(unit, partials_type(unit), reductions));
    append_member(unit, launch, "arguments", argument_block_type(unit, kernel));
    return launch;
}

/* ---- Running items and groups ---- */

static ir_expr *plan_of(const worker *k)
{
    return ir_address(k->unit, member_named(k->unit, ir_use(k->unit, k->launch), "plan"));
}

static ir_expr *first_item(const worker *k, ir_expr *task)
{
    return ir_external(k->unit, "weft_first_item", &ir_i64, true, IR_LIST(plan_of(k), task));
}

static ir_expr *dimensions(const worker *k)
{
    return ir_integer(k->unit, &ir_i32, k->kernel->dimensions);
}

static ir_var *write_point(const worker *k, stmt_writer w, ir_var *item)
{
    return write_let(w, "at",
                     ir_external(k->unit, "weft_locate", k->point_type, true,
                                 IR_LIST(plan_of(k), dimensions(k), ir_use(k->unit, item))));
}

static ir_expr *part_of(ir_unit *unit, ir_var *record, const char *name)
{
    return member_named(unit, ir_use(unit, record), name);
}

static ir_expr *plus(ir_unit *unit, ir_var *var, ir_expr *more)
{
    return ir_binary(unit, OP_ADD, ir_use(unit, var), ir_convert(unit, more, var->type));
}

static void write_advance(stmt_writer w, ir_var *var, ir_expr *more)
{
    write_set(w, ir_use(w.unit, var), plus(w.unit, var, more));
}

static void unpack(worker *k, stmt_writer w)
{
    k->arguments =
        unpack_argument_block(k->unit, w.block, part_of(k->unit, k->launch, "arguments"));
}

/* Calls the kernel for the item `i` of at's row. */
static void write_kernel_call(const worker *k, stmt_writer w, ir_var *at, ir_expr *i,
                              const ir_expr *partials)
{
    ir_unit *unit = k->unit;
    ir_function *function = k->kernel->function;
    ir_expr *call = ir_call(unit, function, IR_LIST(i));
    for (int d = 1; d < k->kernel->dimensions; d++)
        LIST_PUSH(unit->memory, call->arguments,
                  ir_member(unit, ir_use(unit, at), &k->point_type->fields.items[d]));
    FOR_EACH(var, k->arguments) LIST_PUSH(unit->memory, call->arguments, ir_use(unit, *var));
    while (call->arguments.count < function->parameters.count) {
        const char *name = function->parameters.items[call->arguments.count]->name;
        ir_expr *state = ir_copy_expr(unit, strcmp(name, "scratch") == 0 ? k->scratch : partials);
        if (strcmp(name, "plan") == 0) state = plan_of(k);
        if (strcmp(name, "failure") == 0) state = ir_address(unit, member_named(unit, state, name));
        LIST_PUSH(unit->memory, call->arguments, state);
    }
    write_stmt(w, ir_perform(unit, NULL, call));
}

/* How many of the items from `item` to `end` are in at's row. */
static ir_var *write_left(stmt_writer w, ir_var *at, ir_var *item, ir_var *end)
{
    ir_unit *unit = w.unit;
    return write_let(
        w, "left",
        ir_builtin_of(unit, OP_MIN, part_of(unit, at, "left"),
                      ir_binary(unit, OP_SUBTRACT, ir_use(unit, end), ir_use(unit, item))));
}

static stmt_writer write_while_less(stmt_writer w, ir_expr *a, ir_var *b)
{
    return write_while(w, ir_binary(w.unit, OP_LESS, a, ir_use(w.unit, b)));
}

/* One of several lanes runs every WEFT_LANES-th item, a row at a time. */
static void write_strided_items(const worker *k, stmt_writer w, const ir_function *function,
                                ir_var *item, ir_var *end)
{
    ir_unit *unit = k->unit;
    ir_var *lane = function->parameters.items[0], *copies = function->parameters.items[1];
    const ir_expr *kept = element_at(unit, ir_use(unit, copies), ir_use(unit, lane));
    ir_var *held = write_unset(w, "held", kept->type);
    if (k->keeps_partials) write_set(w, ir_use(unit, held), ir_copy_expr(unit, kept));
    write_advance(w, item, ir_use(unit, lane));
    ir_var *at = write_point(k, w, item);

    const stmt_writer row = write_while_less(w, ir_use(unit, item), end);
    ir_var *start = write_let(row, "start", part_of(unit, at, "i"));
    ir_var *left = write_left(row, at, item, end);
    ir_var *along = write_let(row, "along", ir_integer(unit, &ir_i64, 0));
    for (int steps = k->items == ITEMS_LIGHT ? 4 : 1; steps; steps /= 4) {
        ir_expr *ahead =
            ir_binary(unit, OP_MULTIPLY, ir_integer(unit, &ir_i32, steps - 1), lane_count(unit));
        const stmt_writer body =
            write_while_less(row, steps > 1 ? plus(unit, along, ahead) : ir_use(unit, along), left);
        for (int step = 0; step < steps; step++) {
            write_kernel_call(k, body, at, plus(unit, start, ir_use(unit, along)),
                              ir_address(unit, ir_use(unit, held)));
            write_advance(body, along, lane_count(unit));
        }
    }
    write_advance(row, item, ir_use(unit, along));
    ir_expr *beyond = ir_binary(unit, OP_SUBTRACT, ir_use(unit, along), part_of(unit, at, "left"));
    write_set(row, ir_use(unit, at),
              ir_external(unit, "weft_locate_next", k->point_type, true,
                          IR_LIST(plan_of(k), dimensions(k), ir_use(unit, item), ir_use(unit, at),
                                  beyond)));
    if (k->keeps_partials) write_set(w, ir_copy_expr(unit, kept), ir_use(unit, held));
}

/* A lane that is alone runs rows that the compiler can vectorise, in which neighbours have their
 * own copies of the partial results. */
static void write_row_items(const worker *k, stmt_writer w, const ir_function *function,
                            ir_var *item, ir_var *end)
{
    ir_unit *unit = k->unit;
    w = write_while_less(w, ir_use(unit, item), end);
    ir_var *at = write_point(k, w, item), *left = write_left(w, at, item, end), *count = left;
    ir_var *start = write_let(w, "start", part_of(unit, at, "i"));
    write_advance(w, item, ir_use(unit, left));
    if (k->keeps_partials) {
        const stmt_writer piece = write_while_less(w, ir_integer(unit, &ir_i64, 0), left);
        write_advance(write_other(w), start, copy_count(unit));
        write_advance(write_other(w), left, ir_unary(unit, OP_NEGATE, copy_count(unit)));
        w = piece;
        count = write_let(w, "count",
                          ir_builtin_of(unit, OP_MIN, ir_use(unit, left),
                                        ir_convert(unit, copy_count(unit), &ir_i64)));
    }
    ir_var *copy = write_let(w, "copy", ir_integer(unit, &ir_i64, 0));
    ir_expr *partials = ir_use(unit, function->parameters.items[1]);
    if (k->keeps_partials) partials = ir_offset(unit, partials, ir_use(unit, copy));
    write_kernel_call(k, write_for(w, copy, ir_use(unit, count), NULL), at,
                      plus(unit, start, ir_use(unit, copy)), partials);
    if (k->items != ITEMS_ANY)
        ir_set_text(unit, &w.block->last->attributes, "pragma", "WEFT_ITEMS_APART");
}

/* A lane function (lane, copies, launch, task). */
static ir_function *new_step(worker *k, const char *role)
{
    ir_function *function = new_lane_function(k->unit, k->kernel, role);
    k->launch =
        ir_add_parameter(k->unit, function, "launch", ir_pointer_type(k->unit, k->launch_type));
    ir_add_parameter(k->unit, function, "task", &ir_i64);
    return function;
}

static ir_function *make_items(worker k)
{
    ir_unit *unit = k.unit;
    ir_function *function = new_step(&k, "items");
    if (k.items == ITEMS_LIGHT)
        ir_set_text(unit, &function->attributes, "prefix", "WEFT_LIGHT_LANE_FUNCTION ");
    ir_var *end_task = ir_add_parameter(unit, function, "end_task", &ir_i64);
    const stmt_writer w = write_into(unit, function);
    unpack(&k, w);
    ir_var *end = write_let(w, "end", first_item(&k, ir_use(unit, end_task)));
    ir_var *item =
        write_let(w, "item", first_item(&k, ir_use(unit, function->parameters.items[3])));
    write_strided_items(&k, write_if_lanes(w), function, item, end);
    write_row_items(&k, write_other(w), function, item, end);
    return function;
}

static ir_function *make_step(worker k, const char *role,
                              void (*write)(stmt_writer, const ir_kernel *, const ir_function *))
{
    ir_function *function = new_step(&k, role);
    write(write_into(k.unit, function), k.kernel, function);
    return function;
}

static ir_expr *copies_of(const worker *k)
{
    return ir_external_value(k->unit, "weft_copies", find_state(k->kernel, "partials")->type);
}

static void write_step(const worker *k, stmt_writer w, ir_function *step, ir_expr *const *tasks)
{
    ir_expr *call = write_lane_call(w, step, copies_of(k));
    LIST_PUSH(k->unit->memory, call->arguments, ir_use(k->unit, k->launch));
    for (; *tasks; tasks++) LIST_PUSH(k->unit->memory, call->arguments, *tasks);
}

static void write_pieces(const worker *k, stmt_writer w, ir_var *task)
{
    ir_unit *unit = k->unit;
    ir_var *group = write_let(w, "group", ir_use(unit, task));
    w = write_for(w, group, member_named(unit, plan_of(k), "items"),
                  member_named(unit, plan_of(k), "tasks"));
    ir_var *at = write_point(k, w, group);
    write_slots_loaded(w, k->kernel, k->launch, copies_of(k)->var, group);
    write_kernel_call(k, w, at, part_of(unit, at, "i"), copies_of(k));
    write_slots_stored(w, k->kernel, k->launch, copies_of(k)->var, group);
}

static void write_task(const worker *k, stmt_writer w, ir_var *task)
{
    ir_unit *unit = k->unit;
    ir_expr *next = plus(unit, task, ir_integer(unit, &ir_i64, 1));
    if (k->keeps_partials)
        write_step(k, w, make_step(*k, "start", write_task_start), IR_LIST(ir_use(unit, task)));
    if (ir_kernel_has_slots(k->kernel)) {
        write_pieces(k, w, task);
    } else if (k->kernel->has_groups) {
        ir_var *end = write_let(w, "end", first_item(k, next));
        ir_var *group = write_let(w, "group", first_item(k, ir_use(unit, task)));
        const stmt_writer each = write_for(w, group, ir_use(unit, end), NULL);
        ir_var *at = write_point(k, each, group);
        write_kernel_call(k, each, at, part_of(unit, at, "i"), copies_of(k));
    } else {
        write_step(k, w, make_items(*k), IR_LIST(ir_use(unit, task), next));
    }
    if (k->keeps_partials)
        write_step(k, w, make_step(*k, "finish", write_task_finish), IR_LIST(ir_use(unit, task)));
}

static ir_function *make_worker(worker k)
{
    ir_unit *unit = k.unit;
    const ir_function *kernel = k.kernel->function;
    ir_function *function =
        ir_new_function(unit, arena_format(unit->memory, "%s_worker", kernel->name), kernel->place);
    ir_set_text(unit, &function->attributes, "prefix", "WEFT_INLINE ");
    k.launch = ir_add_parameter(unit, function, "launch", ir_pointer_type(unit, k.launch_type));
    const stmt_writer w = write_into(unit, function);
    if (k.kernel->has_groups) unpack(&k, w);
    write_support(w, "weft_declare_copies", IR_LIST(ir_integer(unit, copies_of(&k)->type, 0)));

    ir_type *turn_type = support_record(unit, "weft_turn", (const char *[]){"first", "end", NULL});
    append_member(unit, turn_type, "scratch", ir_pointer_type(unit, &ir_void));
    ir_var *turn = write_unset(w, "turn", turn_type);
    write_stmt(w, ir_perform(unit, ir_use(unit, turn),
                             ir_external(unit, "weft_begin_turn", turn_type, false,
                                         IR_LIST(plan_of(&k)))));
    k.scratch = ir_convert(unit, part_of(unit, turn, "scratch"), ir_pointer_type(unit, &ir_u8));
    if (k.kernel->has_groups || k.keeps_partials) {
        ir_var *task = write_let(w, "task", part_of(unit, turn, "first"));
        write_task(&k, write_for(w, task, part_of(unit, turn, "end"), NULL), task);
    } else {
        write_step(&k, w, make_items(k),
                   IR_LIST(part_of(unit, turn, "first"), part_of(unit, turn, "end")));
    }
    write_support(w, "weft_end_turn", IR_LIST(ir_address(unit, ir_use(unit, turn))));
    return function;
}

/* ---- The host's side ---- */

/* The region's clauses mention it. */
static ir_var *keep_name(ir_unit *unit, ir_var *var)
{
    ir_set_integer(unit, &var->attributes, "exact", 1);
    return var;
}

static ir_var *add_input(ir_unit *unit, ir_function *function, const char *name,
                         const ir_type *type)
{
    ir_var *var = ir_add_parameter(unit, function, name, ir_pointer_type(unit, type));
    ir_set_text(unit, &var->attributes, "prefix", "const ");
    return var;
}

static void write_copy(stmt_writer w, ir_expr *to, ir_var *from, int64_t bytes)
{
    ir_unit *unit = w.unit;
    ir_stmt *copy = write_stmt(w, ir_new_stmt(unit, STMT_COPY, w.place));
    LIST_PUSH(unit->memory, copy->arguments, ir_address(unit, to));
    LIST_PUSH(unit->memory, copy->arguments, ir_use(unit, from));
    LIST_PUSH(unit->memory, copy->arguments, ir_integer(unit, &ir_u64, bytes));
}

static void write_region(const worker *k, ir_function *run)
{
    ir_unit *unit = k->unit;
    const ir_field *fields = k->launch_type->fields.items;
    keep_name(unit, ir_add_parameter(unit, run, "number", &ir_i32));
    ir_var *plan = keep_name(unit, add_input(unit, run, "plan", fields[0].type));
    ir_var *partials = add_input(unit, run, "partials", partials_type(unit));
    ir_var *arguments = add_input(unit, run, "arguments", &ir_void);
    const stmt_writer w = write_into(unit, run);
    ir_var *launch = keep_name(unit, write_unset(w, "launch", k->launch_type));
    write_set(w, part_of(unit, launch, "plan"), ir_deref(unit, ir_use(unit, plan)));
    if (k->launch_type->fields.count > 2)
        write_copy(w, part_of(unit, launch, "partials"), partials, fields[1].type->bytes);
    write_copy(w, part_of(unit, launch, "arguments"), arguments, k->kernel->argument_bytes);

    const stmt_writer teams = write_block(w);
    ir_set_text(unit, &w.block->last->attributes, "pragma",
                "#pragma omp target teams WEFT_TEAMS device(number) map(to : launch)");
    ir_expr *on_host = ir_external(unit, "omp_is_initial_device", &ir_i32, true, IR_NONE);
    const stmt_writer each =
        write_if(teams, ir_binary(unit, OP_EQUAL, on_host, ir_integer(unit, &ir_i32, 0)));
    ir_set_text(unit, &teams.block->last->attributes, "pragma", "WEFT_WORKERS");
    write_stmt(each, ir_perform(unit, NULL,
                                ir_call(unit, make_worker(*k),
                                        IR_LIST(ir_address(unit, ir_use(unit, launch))))));
}

void make_region(ir_unit *unit, ir_kernel *kernel)
{
    const ir_var *partials = required_partials(unit, kernel);
    if (!partials) return;
    const worker k = {
        unit,
        kernel,
        launch_type(unit, kernel),
        support_record(unit, "weft_point", (const char *[]){"i", "j", "k", "left", NULL}),
        .keeps_partials = kernel->accumulators.count || kernel->asserts,
        .items = classify(kernel)};
    if (ir_kernel_has_slots(kernel)) {
        const ir_type *plan = ir_pointer_type(unit, k.launch_type->fields.items[0].type);
        supply_pieces(unit, kernel, ir_use(unit, add_state(unit, kernel, "plan", plan)));
    }
    if (k.items != ITEMS_ANY)
        ir_set_text(unit, &kernel->function->attributes, "prefix", "WEFT_ITEM_FUNCTION ");
    ir_function *run = new_entry(unit, kernel_symbol(unit, kernel, "run"), kernel->function->place);
    ir_set_text(unit, &run->attributes, "prefix", "static ");
    write_region(&k, run);
    ir_set_integer(unit, &kernel->attributes, "stack_bytes",
                   ir_attribute_integer(kernel->attributes, "frame_bytes") +
                       partials->type->element->bytes);
}
