/* What building for the omp-target back end asks of the user's compiler. */
#ifndef WEFT_DRIVER_OFFLOAD_H
#define WEFT_DRIVER_OFFLOAD_H

#include "driver/options.h"
#include "support/workspace.h"

/* Whether the command has -fopenmp and a flag that asks for offloading. */
bool offload_is_wanted(const options *given);

/* Adds what compiles emit_omp_target's text. */
void offload_add_flags(const options *given, words *command);

/* Gives the object that was compiled so its own linked device code, where the program's link could
 * miss that code. */
bool offload_link_device_code(const options *given, workspace *space, const char *linker,
                              const char *object);

#endif
