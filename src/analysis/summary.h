/* What a stretch of code holds, and how large it is, with all that it calls. */
#ifndef WEFT_ANALYSIS_SUMMARY_H
#define WEFT_ANALYSIS_SUMMARY_H

#include "ir/build.h"

typedef struct {
    unsigned kinds; /* a bit for each kind of statement in it, or in what it calls */
    double size;    /* its nodes, with every call inlined */
} summary;

/* All zeros to start. */
typedef struct {
    struct {
        int key;
        summary value;
    } *known;
} surveyor;

summary survey_function(surveyor *s, const ir_function *function);
summary survey_block(surveyor *s, ir_block block);
void survey_end(surveyor *s);
#define STMT_BIT(kind) (1U << (kind))

#endif
