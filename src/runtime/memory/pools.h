/* The pools of <weft/abi_walk.h>: the buffers behind the pointers that a launch's items load. All
 * that is declared here needs the lock. */
#ifndef WEFT_RUNTIME_MEMORY_POOLS_H
#define WEFT_RUNTIME_MEMORY_POOLS_H

#include "runtime/memory/survey.h"

/* Gives a resolved launch its `pools`, from the kernel's last few if one still holds, and fills the
 * operands of their maps. May wait. */
weft_status pools_find(struct work *work, const weft_device *device);

const struct survey *pools_survey(const struct work *work);

/* Ends the launch's hold on them, also after a failure. May wait. */
void pools_release(struct work *work);

/* Adds their buffers to its uses, which move to the heap until then, and marks their overlaps. A
 * loop on the CPU `is_host_code`, and needs no uses if all are plain. */
weft_status pools_add_uses(struct work *work, bool is_host_code);

/* Whether an element that one of a pool's pointers points to has some of these bytes. */
bool pools_point_into(const struct work *work, size_t array, struct span span);

/* The two halves of binding them, before and after the uses have their places. May wait. */
weft_status pools_gather(const struct work *work, weft_device *device);
weft_status pools_bind(struct work *work, const weft_device *device);

#endif
