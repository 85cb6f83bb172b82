/* The scan, for compaction and the sort to use on arguments that are known to be good. */
#ifndef WEFT_DEVICELIB_SCAN_H
#define WEFT_DEVICELIB_SCAN_H

#include "checks.h"

struct scratch scan_scratch(void *start, size_t count);

weft_status scan_unchecked(weft_queue *queue, int32_t type, bool is_inclusive, const void *in,
                           void *out, int64_t n, void *scratch);

#endif
