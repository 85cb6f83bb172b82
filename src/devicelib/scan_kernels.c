/* Stamps out the scan's kernels, such as sum_tiles_f64. Signed integers use the unsigned ones. */
#include <string.h>

#include <weft/kernel.h>

#include "slot.h"
#include "tile.h"

/* How many bands a tile looks back over. More cost reads, and fewer make it wait for an offset that
 * is not yet known. It does not change a bit. */
enum { LOOK_BACK = 15 };

/* NOLINTBEGIN(readability-duplicate-include) */
#define T uint32_t
#define TYPED(name) name##_u32
#include "scan_typed.h"

#define T uint64_t
#define TYPED(name) name##_u64
#include "scan_typed.h"

#define T float
#define TYPED(name) name##_f32
#include "scan_typed.h"

#define T double
#define TYPED(name) name##_f64
#include "scan_typed.h"
/* NOLINTEND(readability-duplicate-include) */
