/* What pipeline.c tells manager.c. */
#ifndef WEFT_PASSES_STAGES_H
#define WEFT_PASSES_STAGES_H

#include "passes/pipeline.h"

typedef struct {
    const char *name; /* NULL ends them */
    const pass *passes;
} named_stage;

extern const named_stage stages[];

#endif
