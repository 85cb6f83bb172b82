/* The Lennard-Jones forces in Weft. A stable sort groups the atoms by cell, so a cell has no limit,
 * and lists and forces are the same on every device. The list is stored as neighbour[k][i], so that
 * neighbouring items read neighbouring elements. */
#include <assert.h>

#include <weft/algorithms.h>
#include <weft/kernel.h>

#include "lj.h"

WEFT_KERNEL void find_cells(weft_index i, int n, int m, double edge, const lj_vector position[n],
                            int cell[n], int atom[n])
{
    const double scale = m / edge;
    const lj_vector p = position[i];
    cell[i] = ((int)(p.z * scale) * m + (int)(p.y * scale)) * m + (int)(p.x * scale);
    atom[i] = (int)i;
}

/* Cell c has the slots from first[c] up to first[c + 1]. The range has one slot past the last. */
WEFT_KERNEL void fill_cells(weft_index slot, int n, int m, const lj_vector position[n],
                            const int cell[n], const int atom[n], int first[m * m * m + 1],
                            lj_vector placed[n])
{
    const int last = slot < n ? cell[slot] : m * m * m;
    for (int c = slot > 0 ? cell[slot - 1] + 1 : 0; c <= last; c++) first[c] = (int)slot;
    if (slot < n) placed[slot] = position[atom[slot]];
}

WEFT_KERNEL void list_neighbours(weft_index i, int n, int m, double edge,
                                 const lj_vector position[n], const int first[m * m * m + 1],
                                 const int atom[n], const lj_vector placed[n], int count[n],
                                 int neighbour[LJ_NEIGHBOURS][n])
{
    const double scale = m / edge;
    const lj_vector p = position[i];
    const int cx = (int)(p.x * scale), cy = (int)(p.y * scale), cz = (int)(p.z * scale);
    int found = 0;
    for (int dz = -1; dz <= 1; dz++)
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) {
                const int x = (cx + dx + m) % m, y = (cy + dy + m) % m, z = (cz + dz + m) % m;
                const int c = (z * m + y) * m + x, end = first[c + 1];
                for (int slot = first[c]; slot < end; slot++) {
                    const int j = atom[slot];
                    const lj_vector d = lj_separation(p, placed[slot], edge);
                    if (j != i && d.x * d.x + d.y * d.y + d.z * d.z < LJ_REACH * LJ_REACH) {
                        assert(found < LJ_NEIGHBOURS);
                        neighbour[found++][i] = j;
                    }
                }
            }
    count[i] = found;
}

WEFT_KERNEL void pair_forces(weft_index i, int n, double edge, const lj_vector position[n],
                             const int count[n], const int neighbour[LJ_NEIGHBOURS][n],
                             lj_vector force[n], WEFT_SUM double *energy)
{
    const lj_vector p = position[i];
    lj_vector f = {0, 0, 0};
    for (int k = 0; k < count[i]; k++) {
        const lj_vector d = lj_separation(p, position[neighbour[k][i]], edge);
        const double r2 = d.x * d.x + d.y * d.y + d.z * d.z;
        if (r2 < LJ_CUTOFF * LJ_CUTOFF) {
            const double s2 = 1 / r2, s6 = s2 * s2 * s2;
            const double strength = 48 * s6 * (s6 - 0.5) * s2;
            f.x += strength * d.x;
            f.y += strength * d.y;
            f.z += strength * d.z;
            *energy += 2 * s6 * (s6 - 1); /* half of the pair's */
        }
    }
    force[i] = f;
}

#include "lj.weft.h"

size_t lj_scratch_bytes(lj_system s)
{
    return weft_sort_scratch_bytes(WEFT_TYPE_I32, sizeof *s.atom, s.atoms);
}

void lj_list_weft(weft_queue *q, lj_system s)
{
    const weft_range all = weft_range1(0, s.atoms);
    WEFT_CHECK(find_cells_launch(q, all, s.atoms, s.cells, s.edge, s.position, s.cell, s.atom));
    WEFT_CHECK(
        weft_sort_by_key(q, WEFT_TYPE_I32, s.cell, sizeof *s.atom, s.atom, s.atoms, s.scratch));
    WEFT_CHECK(fill_cells_launch(q, weft_range1(0, s.atoms + 1), s.atoms, s.cells, s.position,
                                 s.cell, s.atom, s.first, s.placed));
    WEFT_CHECK(list_neighbours_launch(q, all, s.atoms, s.cells, s.edge, s.position, s.first, s.atom,
                                      s.placed, s.count, s.neighbour));
}

void lj_forces_weft(weft_queue *q, lj_system s, double *energy)
{
    WEFT_CHECK(pair_forces_launch(q, weft_range1(0, s.atoms), s.atoms, s.edge, s.position, s.count,
                                  s.neighbour, s.force, energy));
}
