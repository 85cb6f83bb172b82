/* The scan, for compaction to use on arguments that are known to be good. */
#ifndef WEFT_DEVICELIB_SCAN_H
#define WEFT_DEVICELIB_SCAN_H

#include <stdbool.h>

#include <weft/algorithms.h>

weft_status scan_unchecked(weft_queue *queue, int32_t type, bool is_inclusive, const void *in,
                           void *out, int64_t n, void *scratch);

#endif
