/* Which of the definitions that objects offer is the one that a link has chosen. */
#ifndef WEFT_DRIVER_HELPERS_H
#define WEFT_DRIVER_HELPERS_H

#include "driver/options.h"
#include "driver/stored_ir.h"

typedef struct helper_index helper_index;

/* For the IR of the objects that the link took. */
helper_index *helper_index_open(const options *given, stored_irs all);
void helper_index_close(helper_index *index);

/* Gives a unit's kernels the helpers that they import, or refuses those by name. */
bool take_in_helpers(helper_index *index, ir_unit *unit);

#endif
