/* The cost of a stretch of code, with all that it calls: in size, in time, in memory, and in what
 * it needs of a device. */
#ifndef WEFT_ANALYSIS_COST_H
#define WEFT_ANALYSIS_COST_H

#include "ir/build.h"

#define STMT_BIT(kind) (1U << (kind))

typedef struct {
    unsigned kinds;    /* STMT_BIT of each kind of statement in it */
    double size;       /* its nodes, with every call inlined */
    double operations; /* roughly, in one run; UINT32_MAX or more if a loop's length is not known */
    ir_locals locals;  /* its arrays and structs, other than those that a group shares */
    bool uses_fp64, uses_atomics_64;
} summary;

/* Remembers each helper's summary until survey_end. All zeros to start. */
typedef struct {
    struct {
        const void *key; /* a function, or a record */
        summary value;
    } *known;
} surveyor;

summary survey_function(surveyor *s, const ir_function *function);
summary survey_block(surveyor *s, ir_block block);
void survey_end(surveyor *s);

#endif
