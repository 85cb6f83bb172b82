/* A stack deep enough for libclang and the compiler's stages, which all recurse over the source. */
#ifndef WEFT_DRIVER_STACK_H
#define WEFT_DRIVER_STACK_H

#include "driver/options.h"
#include "support/workspace.h"

typedef int command_runner(const options *given, workspace *space);

/* Returns what `run` does. Should even this stack overflow, the process refuses its input and
 * exits. */
int run_on_deep_stack(command_runner *run, const options *given, workspace *space);

#endif
