/* The entry point. It walks a block's tiles, and calls what each kernel's text defines:
 * weft_begin_, weft_item_, weft_settle_, weft_store_ and weft_finish_. These macros choose the
 * variant:
 *
 *   WEFT_NAME                  of the entry point
 *   WEFT_PARTS(X)              X(suffix) for each kernel, whose names have that suffix
 *   WEFT_ARRAYS_suffix         its arrays, each after a comma
 *   WEFT_SLOTS(X)              X(restriction, name) for each array parameter
 *   WEFT_DIMENSIONS  WEFT_GROUPS  WEFT_REDUCES  WEFT_HAS_BINS  WEFT_IS_HEAVY
 *   WEFT_THREADS  WEFT_WIDTH  WEFT_ROWS  WEFT_DEPTH  WEFT_GATHER_BYTES
 *   WEFT_SHIFT_X  WEFT_SHIFT_Y launch.shift, if the first is not 0
 *   WEFT_OFFSET                the type of a subscript
 *   WEFT_RESIDENT              how many blocks a compute unit should hold, or 0
 *   WEFT_IS_NARROW  WEFT_IS_ALIGNED  WEFT_LOOPS  WEFT_FINISHES_APART  WEFT_ARGUMENTS_IN_MEMORY
 *   WEFT_SIZE_n                if a group variable's size is compiled in
 *   WEFT_PLACE_n               WEFT_STATIC, WEFT_DYNAMIC or WEFT_SPILLED, for each group variable
 *
 * Positions count from the launch's origin, and are unsigned, so no range can overflow them. */
#if WEFT_IS_NARROW
#define WEFT_POSITION uint32_t
#define WEFT_INDEX(first, position) ((int64_t)(int32_t)((uint32_t)(first) + (position)))
#else
#define WEFT_POSITION uint64_t
#define WEFT_INDEX(first, position) ((int64_t)((uint64_t)(first) + (position)))
#endif

/* A thread's rows lie along the last dimension. */
#define WEFT_ROWS_Y (WEFT_DIMENSIONS == 3 ? 1 : WEFT_ROWS)
#define WEFT_ROWS_Z (WEFT_DIMENSIONS == 3 ? WEFT_ROWS : 1)
#define WEFT_PASTE(a, b) a##b
#define WEFT_BLOCK_OF(name) struct WEFT_PASTE(name, _block)
#define WEFT_DECLARE_WORDS(part) struct weft_words_##part words##part;
#define WEFT_SLOT_PARAMETER(restriction, name) , WEFT_POINTER_PARAMETER(restriction, name)
#ifdef WEFT_IN_PLACE
#define WEFT_BY_VALUE const WEFT_IN_PLACE
#define WEFT_POINT_AT(words) frame.block = (const char *)&words;
#else
#define WEFT_BY_VALUE const
#define WEFT_POINT_AT(words)
#endif
#define WEFT_BEGIN(part)                                \
    union weft_block_##part arguments##part;            \
    arguments##part.words = WEFT_ARGUMENTS.words##part; \
    struct weft_self_##part self##part;                 \
    WEFT_POINT_AT(WEFT_ARGUMENTS.words##part)           \
    weft_begin_##part(&self##part, &frame, &arguments##part.typed WEFT_ARRAYS_##part);
#define WEFT_ITEM(part)                                                               \
    weft_item_##part(&self##part, &arguments##part.typed, i + w, j + r % WEFT_ROWS_Y, \
                     k + r % WEFT_ROWS_Z WEFT_GROUP_ARGUMENTS);
#define WEFT_SETTLE(part) weft_settle_##part(&self##part);
#define WEFT_STORE(part) weft_store_##part(&self##part);
#define WEFT_END(part) weft_finish_##part(&self##part, &arguments##part.typed);

WEFT_BLOCK_OF(WEFT_NAME){WEFT_PARTS(WEFT_DECLARE_WORDS)};

#if WEFT_ARGUMENTS_IN_MEMORY
#define WEFT_ARGUMENTS_PARAMETER WEFT_POINTER_PARAMETER(WEFT_RESTRICT, block)
#define WEFT_ARGUMENTS (*(WEFT_GLOBAL const WEFT_BLOCK_OF(WEFT_NAME) *)WEFT_POINTER(block))
#else
#define WEFT_ARGUMENTS_PARAMETER WEFT_BY_VALUE WEFT_BLOCK_OF(WEFT_NAME) block
#define WEFT_ARGUMENTS block
#endif

#if !WEFT_GROUPS
#define WEFT_GROUP_VARIABLES(arguments)
#define WEFT_GROUP_ARGUMENTS
#endif
#define WEFT_PLACE_VARIABLES(part) WEFT_GROUP_VARIABLES((&arguments##part.typed))

// clang-format off
WEFT_ENTRY(WEFT_THREADS) WEFT_NAME(const weft_launch launch, WEFT_ARGUMENTS_PARAMETER,
                                   WEFT_POINTER_PARAMETER(, zeroed),
                                   WEFT_POINTER_PARAMETER(, scratch),
                                   WEFT_POINTER_PARAMETER(, fault)
                                   WEFT_SLOTS(WEFT_SLOT_PARAMETER) WEFT_DYNAMIC_PARAMETER)
// clang-format on
{
    WEFT_DYNAMIC_DECLARATION
    WEFT_SHARED uint64_t
        gather[WEFT_GATHER_BYTES ? WEFT_GATHER_BYTES / 8 * WEFT_THREADS / WEFT_WAVE : 1];
    const uint32_t thread = weft_thread();
    WEFT_ASSUME(thread < WEFT_THREADS);
    const bool only_finishes = WEFT_REDUCES && WEFT_FINISHES_APART && launch.pass == WEFT_FINISH;

    weft_frame frame;
    frame.threads = WEFT_THREADS;
    frame.blocks = launch.blocks;
    frame.finisher = WEFT_FINISHES_APART ? weft_block(0) : 0;
    frame.finishers = WEFT_FINISHES_APART ? weft_blocks() : 1;
    frame.gather = gather;
    frame.partials = (WEFT_GLOBAL uint64_t *)WEFT_POINTER(scratch);
    frame.cells = WEFT_POINTER(zeroed) + WEFT_TICKET_BYTES;
    frame.local_cells = weft_dynamic + (launch.local_cells & ~1U);
    frame.has_local_cells = launch.local_cells != 0;
    frame.has_failed = false;
    frame.fault = (WEFT_GLOBAL uint32_t *)WEFT_POINTER(fault);
    frame.first_fault = launch.first_fault;
    WEFT_PARTS(WEFT_BEGIN)
    if (WEFT_HAS_BINS) weft_barrier();

    WEFT_LOCAL char *dynamic = weft_dynamic;
    WEFT_GLOBAL char *spilled =
        WEFT_POINTER(scratch) + launch.spill_offset + weft_block(0) * launch.spill_bytes;
    WEFT_PARTS(WEFT_PLACE_VARIABLES)

    /* This thread's place in a tile. The threads of a group all have the same. */
    const uint32_t lane = WEFT_GROUPS ? 0 : thread, lanes = WEFT_GROUPS ? 1 : WEFT_THREADS;
    const uint32_t shift_x = WEFT_GROUPS ? 0 : WEFT_SHIFT_X ? WEFT_SHIFT_X : launch.shift[0];
    const uint32_t shift_y = WEFT_GROUPS ? 0 : WEFT_SHIFT_X ? WEFT_SHIFT_Y : launch.shift[1];
    const uint32_t lanes_x = WEFT_DIMENSIONS > 1 ? 1U << shift_x : lanes, lanes_y = 1U << shift_y;
    const uint32_t lanes_z = lanes >> shift_x >> shift_y;
    const int64_t origin = launch.origin & -WEFT_WIDTH;
    const WEFT_POSITION first_x = WEFT_GROUPS ? 0 : (uint64_t)launch.lo[0] - origin;
    const WEFT_POSITION end_x = (uint64_t)launch.hi[0] - origin;
    const WEFT_POSITION end_y = WEFT_DIMENSIONS > 1 ? (uint64_t)launch.hi[1] - launch.lo[1] : 1;
    const WEFT_POSITION end_z = WEFT_DIMENSIONS > 2 ? (uint64_t)launch.hi[2] - launch.lo[2] : 1;

#if WEFT_LOOPS
    const WEFT_POSITION tiles_x = launch.tiles[0], tiles_y = launch.tiles[1];
    const WEFT_POSITION tiles = only_finishes ? 0 : tiles_x * tiles_y * launch.tiles[2];
    WEFT_NO_UNROLL
    for (WEFT_POSITION tile = weft_block(0); tile < tiles; tile += launch.blocks) {
        const WEFT_POSITION row = WEFT_DIMENSIONS > 1 ? tile / tiles_x : 0;
        const WEFT_POSITION tile_z = WEFT_DIMENSIONS > 2 ? row / tiles_y : 0;
        const WEFT_POSITION tile_x = tile - row * tiles_x, tile_y = row - tile_z * tiles_y;
#else
    {
        const WEFT_POSITION tile_x = weft_block(0), tile_y = weft_block(1), tile_z = weft_block(2);
#endif
        const WEFT_POSITION x = (tile_x * lanes_x + (lane & (lanes_x - 1))) * WEFT_WIDTH;
        const WEFT_POSITION y =
            WEFT_DIMENSIONS > 1
                ? (tile_y * lanes_y + (lane >> shift_x & (lanes_y - 1))) * WEFT_ROWS_Y
                : 0;
        const WEFT_POSITION z =
            WEFT_DIMENSIONS > 2 ? (tile_z * lanes_z + (lane >> shift_x >> shift_y)) * WEFT_ROWS_Z
                                : 0;
        const int64_t i = WEFT_INDEX(origin, x), j = WEFT_INDEX(launch.lo[1], y);
        const int64_t k = WEFT_INDEX(launch.lo[2], z);

#if WEFT_DEPTH > 1
        /* Several tiles at once, in the same order, for more loads in flight. */
        const WEFT_POSITION step = launch.blocks * (WEFT_THREADS * WEFT_WIDTH);
        if (x >= first_x && x + (WEFT_DEPTH - 1) * step + WEFT_WIDTH <= end_x) {
            WEFT_UNROLL
            for (int d = 0; d < WEFT_DEPTH; d++) {
                const int64_t i = WEFT_INDEX(origin, x + d * step), r = 0;
                WEFT_UNROLL
                for (int w = 0; w < WEFT_WIDTH; w++) {
                    WEFT_PARTS(WEFT_ITEM)
                }
            }
            WEFT_PARTS(WEFT_SETTLE)
            tile += (WEFT_DEPTH - 1) * launch.blocks;
            continue;
        }
#endif
        /* Straight-line items let the compiler widen their accesses and share their loads. */
        if (WEFT_GROUPS ||
            ((!WEFT_IS_HEAVY || WEFT_WIDTH * WEFT_ROWS == 1) && x >= first_x &&
             x + WEFT_WIDTH <= end_x && y + WEFT_ROWS_Y <= end_y && z + WEFT_ROWS_Z <= end_z)) {
            WEFT_UNROLL
            for (int r = 0; r < WEFT_ROWS; r++) {
                WEFT_UNROLL
                for (int w = 0; w < WEFT_WIDTH; w++) {
                    WEFT_PARTS(WEFT_ITEM)
                }
            }
            WEFT_PARTS(WEFT_SETTLE)
        }
#if WEFT_WIDTH * WEFT_ROWS > 1
        else if (x + WEFT_WIDTH > first_x && x < end_x && y < end_y && z < end_z) {
            WEFT_NO_UNROLL
            for (int item = 0; item < WEFT_WIDTH * WEFT_ROWS; item++) {
                const int w = item % WEFT_WIDTH, r = item / WEFT_WIDTH;
                if (x + w < first_x || x + w >= end_x || y + r % WEFT_ROWS_Y >= end_y ||
                    z + r % WEFT_ROWS_Z >= end_z)
                    continue;
                WEFT_PARTS(WEFT_ITEM)
                WEFT_PARTS(WEFT_SETTLE)
            }
        }
#endif
        if (WEFT_GROUPS && WEFT_LOOPS) weft_barrier();
    }

#if WEFT_REDUCES && WEFT_FINISHES_APART
    if (only_finishes) {
        WEFT_PARTS(WEFT_END)
    } else {
        WEFT_PARTS(WEFT_STORE)
    }
#elif WEFT_REDUCES
    WEFT_PARTS(WEFT_STORE)
    if (weft_is_last(&frame, (WEFT_GLOBAL uint32_t *)WEFT_POINTER(zeroed))) {
        WEFT_PARTS(WEFT_END)
    }
#endif
}

#undef WEFT_POSITION
#undef WEFT_INDEX
#undef WEFT_ARGUMENTS_PARAMETER
#undef WEFT_ARGUMENTS
#undef WEFT_GROUP_VARIABLES
#undef WEFT_GROUP_ARGUMENTS
