/* A kernel's loads and stores in one launch: its trace, worked out for the arguments. */
#ifndef WEFT_ANALYSIS_LAUNCH_SITES_H
#define WEFT_ANALYSIS_LAUNCH_SITES_H

#include "ir/ir.h"
#include "support/sites.h"

/* In the unit's arena. They hold for any arguments with the same known values. */
struct sites *find_launch_sites(ir_unit *unit, ir_kernel *kernel, const struct box *items,
                                const void *arguments);

/* What a site's `node` and `statement` count through. */
typedef LIST(ir_expr *) node_list;
typedef LIST(ir_stmt *) statement_list;
node_list nodes_of(ir_unit *unit, ir_block block);
statement_list outermost_statements(ir_unit *unit, ir_block block);

#endif
