/* Running passes. pipeline.c lists them in order, by stage: the common ones, and then those that
 * lower a copy of the unit for each target. */
#ifndef WEFT_PASSES_PIPELINE_H
#define WEFT_PASSES_PIPELINE_H

#include "ir/ir.h"
#include "support/words.h"

enum {
    PASS_OPTIONAL = 1,   /* code is right without it */
    PASS_GOES_ON = 2,    /* a kernel that it refuses is whole enough for the next to refuse more */
    PASS_OPENCL = 4,     /* CUDA does without it */
    PASS_FINDS_RACES = 8 /* a loop that it refuses keeps its kernel, for the check device alone */
};

struct loop_view;

/* It has one of the three functions. It refuses through ir_error, and a refused kernel is dropped.
 * For a program's loop that is no error: it moves to unit->host_loops, with its reasons. */
typedef struct {
    const char *name; /* NULL ends a stage */
    void (*on_kernel)(ir_unit *unit, ir_kernel *kernel);
    void (*on_unit)(ir_unit *unit);
    void (*on_loop)(struct loop_view *loop);
    unsigned flags;
} pass;

typedef enum {
    STAGE_LOOPS,
    STAGE_COMMON,
    STAGE_FOOTPRINT,
    STAGE_CPU,
    STAGE_CHECK,
    STAGE_TARGET,
    STAGE_GPU,
    STAGE_CUDA,
    STAGE_OPENCL,
    STAGES
} stage_id;

typedef struct {
    const char *name;
    const pass *passes;
    unsigned omits; /* the passes that have these flags */
} stage;

extern const stage stages[STAGES];

typedef struct {
    words dumps, skips; /* names of passes; "all" dumps each */
    bool verifies;
    bool prints_only; /* no code follows, so any pass may be skipped */
} pass_options;

/* Takes --dump-after=LIST, --skip-pass=LIST or --verify-ir. Returns NULL, or what is wrong. */
const char *pass_options_add(arena *memory, pass_options *options, const char *flag);
/* The same for the flags in $WEFT_IR_FLAGS. */
const char *pass_options_from_environment(arena *memory, pass_options *options);

/* Each returns whether the unit has no errors. */
bool run_stage(ir_unit *unit, stage_id id, const pass_options *options);
/* The list has names of passes and of stages, with commas between. */
bool run_named_passes(ir_unit *unit, const char *list, const pass_options *options);

#endif
