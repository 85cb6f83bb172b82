/* Moves blocks between the host and the devices. All need the lock and may wait. The caller has
 * set the buffer `moving`, and no work that the transfer would disturb is unfinished. */
#ifndef WEFT_RUNTIME_MEMORY_TRANSFER_H
#define WEFT_RUNTIME_MEMORY_TRANSFER_H

#include "runtime/memory/blocks.h"

/* Brings the blocks home, and opens them with at least those rights. With none, the host's pages
 * get the data, but still count as stale. */
weft_status transfer_home(struct buffer *buffer, struct run run, enum rights rights);

/* Brings home those that are exposed. They still count as stale while the buffer is lent to work
 * that may yet write it. */
weft_status transfer_exposed_home(struct buffer *buffer, struct run within);

/* Makes the blocks current in the mirror, and the set of those for which that moves data. */
weft_status transfer_out(struct buffer *buffer, struct mirror *mirror, struct run within);
block_set blocks_wanted;

block_set blocks_away_there; /* current in the mirror, and not on the host */

#endif
