/* Stamps out the scan's kernels, such as sum_tiles_f64. Signed integers use the unsigned ones. */
#include <weft/kernel.h>

#include "tile.h"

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
