/* The plugin that reads Fortran's loops. It must be built from the headers of the very gfortran
 * that loads it. */
#ifndef WEFT_DRIVER_PLUGIN_H
#define WEFT_DRIVER_PLUGIN_H

#include "driver/options.h"
#include "support/workspace.h"

/* GCC names a plugin, and so its flags, after its file. */
#define PLUGIN_NAME "weft"

typedef struct {
    const char *path;
    const char *obstacle; /* if there is no path: why, and the cure */
} plugin;

/* The installed one if it suits the compiler. Otherwise it is built, or taken from the disk cache,
 * and is put in `folder` until the workspace is closed. */
plugin find_plugin(const options *given, workspace *space, const char *folder);

#endif
