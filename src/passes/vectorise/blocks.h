/* What is done to a block of vector code once it is made. These see only the IR. */
#ifndef WEFT_PASSES_VECTORISE_BLOCKS_H
#define WEFT_PASSES_VECTORISE_BLOCKS_H

#include "ir/tree.h"

/* Keeps what has an effect outside the block, and all that this needs. Loops are taken to end. */
void remove_dead_code(ir_unit *unit, ir_block *block);

/* Declares each variable in a block that holds all its uses. Until it is set there, it is zero. */
void hoist_declarations(ir_unit *unit, ir_block *block);

enum { COST_UNIT = 4 }; /* of the attributes */

/* Costs are in plain instructions, with loops weighted. Scalar code pays `scalar` an item. Vector
 * code pays `whole` once for all lanes, and then `lane` for each. */
typedef struct {
    int steps;
    int shared_loads; /* of one scalar for all lanes */
    bool has_rare_side;
    double scalar, whole, lane;
} block_cost;

enum { FEWEST_SHARED_LOADS = 8 }; /* for pairs to pay; one in a loop counts for so many */

block_cost weigh_block(ir_block block);
bool is_step(const ir_stmt *stmt);
bool is_marked(const ir_stmt *stmt, const char *attribute);
/* Whether it has a vector of 64-bit lanes. */
bool needs_wide_lanes(ir_block block);

/* The variable that a statement declares, or sets all or part of; or NULL. */
ir_var *variable_set_by(const ir_stmt *stmt);
/* Visits the expressions of a statement, but not of those inside it. */
void walk_operands(ir_stmt *stmt, const ir_visitor *visitor);

#endif
