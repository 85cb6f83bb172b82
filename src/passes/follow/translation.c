/* The helper that turns a stored address into a device's pointer, as <weft/abi_walk.h> describes.
 * It has no loop, so that it costs a GPU's threads the same, and hides nothing from the cost model.
 */
#include <weft/abi_walk.h>

#include "ir/writer.h"
#include "passes/follow/state.h"
#include "passes/passes.h"

enum { POOL, ADDRESS, MAP, MASK, SHIFT };

static ir_expr *with(ir_unit *unit, ir_op op, ir_expr *a, uint64_t number)
{
    return ir_binary(unit, op, a, ir_integer(unit, a->type, (int64_t)number));
}

static ir_expr *parameter(ir_unit *unit, const ir_function *function, int position)
{
    return ir_use(unit, function->parameters.items[position]);
}

/* A word of the pair at a place. */
static ir_expr *map_word(ir_unit *unit, const ir_function *function, ir_expr *place, int word)
{
    ir_expr *pair = ir_binary(unit, OP_BIT_AND, ir_convert(unit, place, &ir_i64),
                              parameter(unit, function, MASK));
    return element_at(unit, parameter(unit, function, MAP),
                      with(unit, OP_ADD, with(unit, OP_MULTIPLY, pair, 2), word));
}

/* Both shifts are loaded whichever is wanted, so that neither waits for the comparison. */
static void write_lookup(stmt_writer w, const ir_function *function)
{
    ir_unit *unit = w.unit;
    ir_var *mixed = write_let(
        w, "mixed",
        with(unit, OP_MULTIPLY, parameter(unit, function, ADDRESS), WEFT_WALK_FIRST_FACTOR));
    ir_expr *folded = ir_binary(unit, OP_BIT_XOR, ir_use(unit, mixed),
                                with(unit, OP_SHIFT_RIGHT, ir_use(unit, mixed), 32));
    ir_var *low = write_let(w, "low", with(unit, OP_MULTIPLY, folded, WEFT_WALK_SECOND_FACTOR));
    ir_var *high = write_let(w, "high", with(unit, OP_SHIFT_RIGHT, ir_use(unit, low), 32));
    ir_var *first = write_let(w, "first", map_word(unit, function, ir_use(unit, low), 1));
    ir_var *second = write_let(w, "second", map_word(unit, function, ir_use(unit, high), 1));
    ir_expr *is_first = ir_binary(unit, OP_EQUAL, map_word(unit, function, ir_use(unit, low), 0),
                                  parameter(unit, function, ADDRESS));
    write_set(w, parameter(unit, function, SHIFT),
              ir_select(unit, is_first, ir_use(unit, first), ir_use(unit, second)));
}

static ir_expr *into_pool(ir_unit *unit, const ir_function *function, ir_expr *bytes)
{
    return ir_offset(unit, parameter(unit, function, POOL), ir_convert(unit, bytes, &ir_i64));
}

static ir_function *make_translation(ir_unit *unit, ir_place place)
{
    ir_function *function = ir_new_function(unit, "follow", place);
    function->result = ir_pointer_type(unit, &ir_u8);
    function->is_pure = true;
    ir_set_integer(unit, &function->attributes, "translates", 1);
    ir_add_parameter(unit, function, "pool", function->result);
    ir_add_parameter(unit, function, "address", &ir_u64);
    ir_add_parameter(unit, function, "map", ir_pointer_type(unit, &ir_u64));
    ir_add_parameter(unit, function, "mask", &ir_i64);
    ir_add_parameter(unit, function, "shift", &ir_u64);

    const stmt_writer w = write_into(unit, function);
    write_lookup(write_if(w, with(unit, OP_NOT_EQUAL, parameter(unit, function, MASK), 0)),
                 function);
    ir_expr *bytes = ir_binary(unit, OP_ADD, parameter(unit, function, ADDRESS),
                               parameter(unit, function, SHIFT));
    write_return(w, ir_select(unit, with(unit, OP_EQUAL, parameter(unit, function, ADDRESS), 0),
                              ir_integer(unit, function->result, 0),
                              into_pool(unit, function, bytes)));
    return function;
}

ir_expr *translated(follower *f, route *pool, ir_expr *raw)
{
    ir_unit *unit = f->unit;
    if (!f->translation) f->translation = make_translation(unit, f->kernel->function->place);
    ir_expr *start = ir_use(unit, pointer_parameter(f, pool));
    ir_expr *call = ir_call(unit, f->translation,
                            IR_LIST(ir_convert(unit, start, f->translation->result),
                                    ir_convert(unit, raw, &ir_u64), ir_use(unit, pool->map),
                                    ir_use(unit, pool->mask), ir_use(unit, pool->shift)));
    call->place = raw->place;
    return ir_convert(unit, call, raw->type);
}

/* On the host a pool's pointer is null. It is kept, since it tells the analyses what is accessed.
 */
void keep_addresses(ir_unit *unit, ir_kernel *kernel)
{
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(each, functions) {
        if (!ir_attribute_of((*each)->attributes, "translates") ||
            (*each)->parameters.count <= SHIFT)
            continue;
        take_block(&(*each)->body);
        write_return(write_into(unit, *each),
                     into_pool(unit, *each, parameter(unit, *each, ADDRESS)));
    }
}
