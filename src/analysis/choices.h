/* Accesses whose subscript is one of a few, as an upwind or a clamped neighbour's is. */
#ifndef WEFT_ANALYSIS_CHOICES_H
#define WEFT_ANALYSIS_CHOICES_H

#include "analysis/trace.h"

/* Replaces each access of a trace with TRACE_BOUNDS by one for each way that its choices may go, so
 * that no offset has a symbol. Only what is possible holds of them, and nothing that is certain. */
void expand_choices(trace *t);

#endif
