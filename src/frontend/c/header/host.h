/* The host's side of a kernel file: NAME.weft.h, the launchers that it declares, and the
 * descriptors that they hand to the runtime. The first two are written from libclang's tree rather
 * than from the IR, since they must keep the user's own names for types. */
#ifndef WEFT_FRONTEND_C_HEADER_HOST_H
#define WEFT_FRONTEND_C_HEADER_HOST_H

#include "frontend/c/module/fortran.h"
#include "frontend/c/source.h"
#include "support/words.h"

typedef struct {
    const char *header;
    const char *launchers; /* a whole C file, to be compiled with the user's flags */
    words own_macros;      /* defined, they keep headers from repeating this file's types to it */
    fortran_kernels for_fortran; /* its cursors last as long as the parsed source */
} host_interface;

/* For an analysed unit, whose header goes to `folder`. The launchers are for a folder in that. */
host_interface describe_interface(ir_unit *unit, const c_source *source, const char *folder);

/* The one of own_macros that is known before the file is read. */
const char *own_source_macro(arena *memory, const char *path);

#endif
