// The Lennard-Jones lists and forces of bench/ports, by hand: an atom a thread, with the lists
// interleaved so that a warp reads them together.
#include <cassert>

#include "gpu.cuh"
#include "lj.h"

enum { THREADS = 128 };

static __device__ double image(double d, double edge, double inverse)
{
    return d - edge * rint(d * inverse);
}

static __device__ int wrap(int cell, int cells)
{
    return cell < 0 ? cells - 1 : cell == cells ? 0 : cell;
}

static __global__ void sort_atoms(lj_system s)
{
    const int i = blockIdx.x * THREADS + threadIdx.x, m = s.cells;
    if (i >= s.atoms) return;
    const double scale = m / s.edge;
    const lj_vector p = s.position[i];
    const int cell = ((int)(p.z * scale) * m + (int)(p.y * scale)) * m + (int)(p.x * scale);
    const int slot = atomicAdd(s.cell_count + cell, 1);
    assert(slot < LJ_CELL_ATOMS);
    s.cell_atom[cell * LJ_CELL_ATOMS + slot] = i;
}

static __global__ void list_atoms(int n, int m, double edge, const lj_vector *__restrict__ position,
                                  const int *__restrict__ cell_count,
                                  const int *__restrict__ cell_atom, int *__restrict__ count,
                                  int *__restrict__ neighbour)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= n) return;
    const double scale = m / edge, inverse = 1 / edge;
    const lj_vector p = position[i];
    const int cx = (int)(p.x * scale), cy = (int)(p.y * scale), cz = (int)(p.z * scale);
    int found = 0;
    for (int z = cz - 1; z <= cz + 1; z++)
        for (int y = cy - 1; y <= cy + 1; y++)
            for (int x = cx - 1; x <= cx + 1; x++) {
                const int cell = (wrap(z, m) * m + wrap(y, m)) * m + wrap(x, m);
                for (int slot = 0, slots = cell_count[cell]; slot < slots; slot++) {
                    const int j = cell_atom[cell * LJ_CELL_ATOMS + slot];
                    const double dx = image(p.x - position[j].x, edge, inverse),
                                 dy = image(p.y - position[j].y, edge, inverse),
                                 dz = image(p.z - position[j].z, edge, inverse);
                    if (j != i && dx * dx + dy * dy + dz * dz < LJ_REACH * LJ_REACH) {
                        assert(found < LJ_NEIGHBOURS);
                        neighbour[found++ * n + i] = j;
                    }
                }
            }
    count[i] = found;
}

static __global__ void forces(int n, double edge, const lj_vector *__restrict__ position,
                              const int *__restrict__ count, const int *__restrict__ neighbour,
                              lj_vector *__restrict__ force, double *partials)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    double energy = 0;
    if (i < n) {
        const double inverse = 1 / edge;
        const lj_vector p = position[i];
        lj_vector f = {0, 0, 0};
        for (int k = 0, listed = count[i]; k < listed; k++) {
            const lj_vector other = position[neighbour[k * n + i]];
            const double dx = image(p.x - other.x, edge, inverse),
                         dy = image(p.y - other.y, edge, inverse),
                         dz = image(p.z - other.z, edge, inverse), r2 = dx * dx + dy * dy + dz * dz;
            if (r2 >= LJ_CUTOFF * LJ_CUTOFF) continue;
            const double s2 = 1 / r2, s6 = s2 * s2 * s2, strength = 48 * s6 * (s6 - 0.5) * s2;
            f = {f.x + strength * dx, f.y + strength * dy, f.z + strength * dz};
            energy += 2 * s6 * (s6 - 1);
        }
        force[i] = f;
    }
    energy = block_sum<THREADS>(energy);
    if (threadIdx.x == 0) partials[blockIdx.x] = energy;
}

// The forces check the lists too, so the two rows go together. Atomics decide the order of the
// baseline's lists, and so the last bits of a force.
void bench_lj()
{
    if (!wants_any({"lj-list", "lj-forces"})) return;
    const int side = bench_size(64, 6);
    lj_system w = lj_describe(side), c = w;
    const size_t atoms = w.atoms, cells = (size_t)w.cells * w.cells * w.cells;
    const unsigned blocks = blocks_for(atoms, THREADS);
    std::vector<lj_vector> crystal(atoms);
    w.position = crystal.data();
    lj_start(side, w);

    twin<lj_vector> position(crystal);
    twin<double> force(3 * atoms), partials(blocks), energy(1);
    twin<int> cell_count(cells), cell_atom(cells * LJ_CELL_ATOMS);
    twin<int> cell(atoms), atom(atoms), first(cells + 1);
    twin<lj_vector> placed(atoms);
    twin<char> scratch(lj_scratch_bytes(w));
    twin<int> count(atoms), neighbour(atoms * LJ_NEIGHBOURS);
    w.position = position.weft, c.position = position.cuda;
    w.force = (lj_vector *)force.weft, c.force = (lj_vector *)force.cuda;
    c.cell_count = cell_count.cuda, c.cell_atom = cell_atom.cuda;
    w.cell = cell.weft, w.atom = atom.weft, w.first = first.weft;
    w.placed = placed.weft, w.scratch = scratch.weft;
    w.count = count.weft, w.neighbour = neighbour.weft;

    const auto weft_list = [&] { return lj_list_weft(queue, w), WEFT_OK; };
    const auto cuda_list = [&] {
        CUDA_CHECK(cudaMemsetAsync(c.cell_count, 0, cells * sizeof(int), stream));
        sort_atoms<<<blocks, THREADS, 0, stream>>>(c);
        list_atoms<<<blocks, THREADS, 0, stream>>>(c.atoms, c.cells, c.edge, c.position,
                                                   c.cell_count, c.cell_atom, count.cuda,
                                                   neighbour.cuda);
    };
    if (!time_row("lj-list", "CUDA", 0.95, 0, weft_list, cuda_list)) weft_list(), cuda_list();
    time_row(
        "lj-forces", "CUDA", 0.95, 0,
        [&] { return lj_forces_weft(queue, w, energy.weft), WEFT_OK; },
        [&] {
            forces<<<blocks, THREADS, 0, stream>>>(c.atoms, c.edge, c.position, count.cuda,
                                                   neighbour.cuda, c.force, partials.cuda);
            finish_sum(partials.cuda, blocks, energy.cuda);
        });
    count.check("lj-list");
    force.check("lj-forces", 1e-11);
    energy.check("lj-forces", 1e-11);
}
