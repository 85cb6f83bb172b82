/* What a link says of a program's loops: the file $WEFT_REPORT, or else a line of totals. */
#ifndef WEFT_DRIVER_REPORT_H
#define WEFT_DRIVER_REPORT_H

#include "driver/loops.h"

/* `notes` are those of all the objects that the link took. A failure is only a warning. */
void report_loops(arena *memory, program_loops loops, stored_irs notes);

#endif
