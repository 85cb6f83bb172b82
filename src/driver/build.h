/* What weftcc can be asked to do. Each returns the exit status. */
#ifndef WEFT_DRIVER_BUILD_H
#define WEFT_DRIVER_BUILD_H

#include "driver/options.h"
#include "support/workspace.h"

/* build.c: whatever cc would do with the command, with kernel files done first. */
int build(const options *given, workspace *space);

/* inspect.c: --header, --fortran and --emit. */
int inspect(const options *given, workspace *space);

#endif
