/* Planning the sweeps of support/sweep.h. fields.c and pieces.c describe a chain once,
 * and liveness.c finds its dead stores. For each run
 * that is considered, draft.c then orders its stages, and shape.c finds the tile that takes least
 * time. complete.c finishes the one that is chosen. */
#ifndef WEFT_BACKENDS_GPU_SWEEPS_SWEEPS_H
#define WEFT_BACKENDS_GPU_SWEEPS_SWEEPS_H

#include "backends/gpu/layout.h"
#include "support/sweep.h"

enum { X, Y, Z };

/* ---- A chain ---- */

/* Memory whose sites overlap each other, and no others. An array of a few planes is several. */
struct field {
    int64_t low, high; /* host addresses, as is `start` */
    uint32_t object;
    /* Cell c is at start + pitch . c. Two dimensions are x and z. A pitch is 0 for a dimension that
     * it lacks, and all are if it has no regular cells. */
    int64_t start, pitch[GRID_DIMENSIONS];
    int64_t first[2]; /* the x that a row begins with, and the y that a plane does */
    struct number_type type;
};

struct tap {
    const struct access_site *site;
    int field; /* or -1, and it may be anywhere in the object */
    uint32_t object;
    /* The item at position p touches only cells in p + offsets, so many bytes into each. */
    bool is_stencil, is_certain;
    int64_t component;
    struct box offsets, cells;
};

/* What will be one stage. A loop over opposite edges, or over a few layers, is several. */
struct piece {
    size_t launch;
    uint64_t omitted;
    struct box items, positions;
    struct index_map indices;
    bool reduces;
    LIST(struct tap) taps;
};

struct stencil_launch {
    const struct sites *sites; /* or NULL */
    const char *refusal;       /* why it is in no sweep; or NULL */
    int first_piece, end_piece;
};

struct stencils {
    arena *memory;
    const struct chain *chain;
    struct stencil_launch *launches;
    LIST(struct piece) pieces;
    LIST(struct field) fields;
    struct dead_cells **dead; /* see liveness.c */
};

void stencils_find(struct stencils *s);
/* Gives each tap of a plain site its field. */
void stencils_find_fields(struct stencils *s);

/* Whether some bytes are in both boxes, under different names: past the end of a row or plane. */
bool cells_alias(const struct field *f, const struct box *a, const struct box *b);

/* Whether the piece's item has surely made a store, by the time that it comes to another tap. */
bool is_stored_before(const struct tap *store, const struct tap *tap);

/* Cells that the launches from `first` on overwrite before any reads them. They lie where the tap's
 * do, and may be none. */
struct box dead_cells(const struct stencils *s, size_t first, const struct tap *tap);

/* The host address of an array's pointer, and that which a site has at the first of some items. */
int64_t launch_pointer(const struct launch *launch, uint32_t array);
int64_t site_address(const struct launch *launch, const struct access_site *site,
                     const int64_t item[3]);

/* ---- A run ---- */

/* A sweep with its stages, rings and taps, but no shape yet. */
struct draft {
    struct sweep sweep;
    const struct stencils *stencils;
    size_t first, end;
    const struct tap *taps[SWEEP_TAPS];
    const struct piece *pieces[SWEEP_STAGES];
    struct box domain;   /* that the tiles cover */
    double direct_bytes; /* that items read from global memory */
};

/* Returns NULL, or why the launches make no sweep. With `holds_inputs`, what is only read gets
 * rings too. */
const char *draft_make(const struct stencils *s, size_t first, size_t end, bool holds_inputs,
                       struct draft *draft);

/* Times are in cycles of the device. */
struct estimate {
    double cycles, bytes;
};

/* Gives the draft its quickest shape. Returns false if none fits the device. */
bool draft_shape(struct draft *draft, const struct gpu_limits *limits, struct estimate *estimate);

/* Of a launch that runs by itself, and of launches that are fused item by item. */
double cycles_apart(const struct gpu_limits *limits, const struct stencils *s, size_t first,
                    size_t end);

/* From malloc; NULL if there is no memory. */
struct sweep *draft_complete(const struct draft *draft);

#endif
