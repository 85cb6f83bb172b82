/* Linking, and finishing the kernels that waited for it. */
#ifndef WEFT_DRIVER_LINK_H
#define WEFT_DRIVER_LINK_H

#include "driver/options.h"
#include "support/workspace.h"

/* Links a program or a shared library from `inputs`, which are the user's flags and files, and
 * Weft's libraries. `offload_flags` are added only if it fails without them. Returns the exit
 * status. */
int link_program(const options *given, workspace *space, words inputs, words offload_flags);

#endif
