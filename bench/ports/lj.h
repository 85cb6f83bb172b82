/* Lennard-Jones forces in a periodic cube, in reduced units. Atoms are sorted into cells, each atom
 * lists all those within the cutoff plus a skin, and the list then serves several evaluations of
 * the forces. */
#ifndef PORTS_LJ_H
#define PORTS_LJ_H

#include <math.h>

#include <weft/weft.h>

enum { LJ_CELL_ATOMS = 48, LJ_NEIGHBOURS = 104 }; /* the room in a cell, and in an atom's list */

#define LJ_CUTOFF 2.5
#define LJ_REACH 2.8 /* with the skin */

typedef struct lj_vector {
    double x, y, z;
} lj_vector;

typedef struct lj_system {
    int atoms;
    int cells; /* along an edge: at least 3 */
    double edge;
    lj_vector *position, *force; /* [atoms] */
    int *count, *neighbour;      /* [atoms], and LJ_NEIGHBOURS for each */

    /* The versions by hand fill cells through atomics. */
    int *cell_count, *cell_atom; /* [cells^3], and LJ_CELL_ATOMS for each */

    /* Weft's sorts the atoms by cell. */
    int *cell, *atom;  /* [atoms], in that order */
    lj_vector *placed; /* [atoms]: their positions */
    int *first;        /* [cells^3 + 1] */
    void *scratch;     /* lj_scratch_bytes */
} lj_system;

/* From b to the nearest image of a. */
static inline lj_vector lj_separation(lj_vector a, lj_vector b, double edge)
{
    const lj_vector d = {a.x - b.x, a.y - b.y, a.z - b.z};
    const double inverse = 1 / edge;
    return (lj_vector){d.x - edge * rint(d.x * inverse), d.y - edge * rint(d.y * inverse),
                       d.z - edge * rint(d.z * inverse)};
}

#ifdef __cplusplus
extern "C" {
#endif

/* The sizes for a face-centred crystal of side^3 unit cells at the triple point's density. */
lj_system lj_describe(int side);

/* Puts the atoms near their sites in that crystal. */
void lj_start(int side, lj_system s);

/* The forces return the potential energy. */
void lj_list_openmp(lj_system s);
double lj_forces_openmp(lj_system s);

size_t lj_scratch_bytes(lj_system s);
void lj_list_weft(weft_queue *q, lj_system s);
void lj_forces_weft(weft_queue *q, lj_system s, double *energy);

#ifdef __cplusplus
}
#endif

#endif
