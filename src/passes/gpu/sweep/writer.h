/* Writing a sweep, which support/sweep.h describes, as a kernel with groups: a tile is a group, a
 * ring is one of its arrays, and each stage, load and store is an item loop over the window. The
 * passes that follow know nothing of sweeps. */
#ifndef WEFT_PASSES_GPU_SWEEP_WRITER_H
#define WEFT_PASSES_GPU_SWEEP_WRITER_H

#include "passes/gpu/builder.h"
#include "support/sweep.h"

enum { X, Y, Z };

static const struct box own_cells = {{0}, {0}}; /* as a reach */

/* The cells of the slice of some age that are both within reach of the tile and in a box. */
typedef struct {
    int64_t age;
    struct box reach, box;
} zone;

/* A bit for each of 32 zones: whether the slice meets it; whether each cell's column does; both. */
typedef struct {
    ir_var *slice, *columns, *cells;
} zone_masks;

typedef struct {
    const struct sweep *sweep;
    ir_kernel *const *parts;
    ir_var *corner[GRID_DIMENSIONS]; /* the tile's first cell */
    ir_var *halos;                   /* the tile's saved bytes */
    ir_var *turn;
    ir_var *rings[SWEEP_RINGS], *ahead[SWEEP_RINGS];
    /* For each slice, newest first, the byte at which the thread's first cell lies. Rings of one
     * size share them. */
    ir_var **slots[SWEEP_RINGS];
    LIST(zone) zones;
    LIST(zone_masks) masks;
} sweep_writer;

/* A cell or a position, from the tile's first cell. Its coordinates lie in `range`. */
typedef struct {
    ir_var *at[GRID_DIMENSIONS];
    struct box range;
    ir_var *cell; /* its number in the window; NULL outside the turns */
    int64_t age;
} spot;

/* ---- spots.c ---- */

/* Conditions. NULL always holds. */
ir_expr *both(const gpu_builder *b, ir_expr *first, ir_expr *second);
gpu_builder provided(const gpu_builder *b, ir_expr *condition);

/* Each moves the builder into an item loop: over a box of cells, or a slice of the window. */
spot open_box(gpu_builder *b, const struct box *cells);
spot open_slice(gpu_builder *b, const sweep_writer *w, int64_t age);

/* An array with an element for each cell of a slice, which its thread keeps in a register. */
ir_var *new_cell_array(const gpu_builder *b, const sweep_writer *w, const char *name,
                       const ir_type *type);

/* On the whole grid. */
ir_expr *coordinate(const gpu_builder *b, const sweep_writer *w, const spot *s, int d);

/* Either box may be NULL, for no limit. */
ir_expr *is_within(const gpu_builder *b, sweep_writer *w, const spot *s, const struct box *reach,
                   const struct box *box);
/* Whether that may hold for any cell of a slice. It is the same for all of a block. */
ir_expr *slice_meets(const gpu_builder *b, sweep_writer *w, int64_t age, const struct box *reach,
                     const struct box *box);
/* Once all of those have been asked: what comes before the turns, and what starts each. */
void declare_masks(const gpu_builder *outer, const sweep_writer *w);
void update_masks(const gpu_builder *outer, const sweep_writer *w);

/* ---- rings.c ---- */

void declare_rings(const gpu_builder *b, sweep_writer *w);
/* The ring's cell `shift` further along the window, in a slice of some age. Both are int32. */
ir_expr *ring_cell(const gpu_builder *b, const sweep_writer *w, int ring, const spot *s,
                   ir_expr *shift, ir_expr *age);
/* The address in global memory of the cell that lies `elements` on from the spot's. */
ir_expr *ring_home(const gpu_builder *b, const sweep_writer *w, int ring, const spot *s,
                   int64_t elements);
void load_rings(const gpu_builder *b, sweep_writer *w);
void store_rings(const gpu_builder *b, sweep_writer *w);
void turn_rings(const gpu_builder *b, const sweep_writer *w);
void save_halos(const gpu_builder *b, sweep_writer *w);

/* ---- stages.c ---- */

void run_stage_on_slice(const gpu_builder *outer, sweep_writer *w, const struct sweep_stage *stage);

#endif
