/* Puts a kernel's body in the frame that gpu.h draws, and gives its function what each thread gets
 * from the launch. support/block.h has the two records. */
#include <weft/abi.h>

#include "passes/gpu/builder.h"

static const ir_type *launch_type(ir_unit *unit)
{
    const ir_type *triple = ir_array_type(unit, &ir_i64, 3);
    const ir_field fields[] = {{"lo", triple, 0},
                               {"hi", triple, 0},
                               {"side", triple, 0},
                               {"origin", &ir_i64, 0},
                               {"tiles", ir_array_type(unit, &ir_u64, 3), 0},
                               {"spill_offset", &ir_u64, 0},
                               {"spill_bytes", &ir_u64, 0},
                               {"shift", ir_array_type(unit, &ir_u32, 2), 0},
                               {"blocks", &ir_u32, 0},
                               {"pass", &ir_u32, 0},
                               {"first_fault", &ir_u32, 0},
                               {"local_cells", &ir_u32, 0},
                               {0}};
    return gpu_record(unit, "weft_launch", fields);
}

static ir_expr *add_parameter(const gpu_builder *b, const char *name, const ir_type *type)
{
    return use(b, gpu_publish(b, ir_add_parameter(b->unit, b->kernel->function, name, type)));
}

/* Local memory, through which a block's waves combine their results. */
static ir_expr *declare_gather(const gpu_builder *b)
{
    const int64_t threads = setting(b->kernel, "threads");
    int64_t words = setting(b->kernel, "gather_bytes") / 8 * threads / setting(b->kernel, "wave");
    if (setting(b->kernel, "lanes") && words < threads) words = threads;
    ir_var *gather = declare(b, "gather", ir_array_type(b->unit, &ir_u64, words ? words : 1), NULL);
    ir_set_text(b->unit, &gather->attributes, "prefix", "WEFT_SHARED ");
    return ir_address(b->unit, use(b, gather));
}

static void begin_thread(const gpu_builder *b)
{
    const ir_kernel *kernel = b->kernel;
    const ir_type *global = gpu_pointer(b, &ir_u8, SPACE_GLOBAL);
    add_parameter(b, "launch", launch_type(b->unit));
    ir_expr *zeroed = add_parameter(b, "zeroed", global);
    ir_expr *scratch = add_parameter(b, "scratch", global);
    ir_expr *fault = add_parameter(b, "fault", global);
    ir_expr *dynamic = add_parameter(b, "dynamic", gpu_pointer(b, &ir_u8, SPACE_LOCAL));
    const int64_t threads = setting(kernel, "threads");
    perform(b, "WEFT_ASSUME", IR_LIST(with(b, this_thread(b), OP_LESS, threads)));
    if (!kernel->accumulators.count && !kernel->asserts && !kernel->prints) return;

    const ir_field fields[] = {
        {"has_failed", &ir_bool, 0}, {"fault", gpu_pointer(b, &ir_u32, SPACE_GLOBAL), 0}, {0}};
    ir_var *frame =
        gpu_publish(b, gpu_declare_state(b, "frame", gpu_record(b->unit, "weft_frame", fields)));
    const int64_t for_slots = WEFT_ABI_SLOTS * setting(kernel, "slot_bytes");
    if (for_slots) scratch = ir_offset(b->unit, scratch, ir_integer(b->unit, &ir_i64, for_slots));
    perform(b, "weft_begin_frame",
            IR_LIST(use(b, frame), number(b, threads), number(b, setting(kernel, "finishes_apart")),
                    of_launch(b, "blocks"), of_launch(b, "local_cells"),
                    of_launch(b, "first_fault"), declare_gather(b), dynamic, zeroed, scratch,
                    fault));
}

void add_frame(ir_unit *unit, ir_kernel *kernel)
{
    ir_stmt *item = ir_new_stmt(unit, STMT_BLOCK, (ir_place){0});
    item->body = take_block(&kernel->function->body);
    ir_set_integer(unit, &item->attributes, "item", 1);
    const gpu_builder b = {.unit = unit, .kernel = kernel, .block = &kernel->function->body};
    begin_thread(&b);
    ir_set_integer(unit, &put(&b, wrap_stmt(unit, STMT_BLOCK, item))->attributes, "tile", 1);
}
