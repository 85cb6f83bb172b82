/* The user's compiler as the judge of what a kernel file says: its preprocessor gives the text that
 * kernels are lowered from, and it checks what libclang then made of that text. */
#ifndef WEFT_DRIVER_PREPROCESS_H
#define WEFT_DRIVER_PREPROCESS_H

#include "driver/options.h"
#include "frontend/c/frontend.h"
#include "support/workspace.h"

typedef struct {
    const char *path, *text; /* no text if it failed */
    const char *messages;
} preprocessed;

/* Preprocesses a file with Weft's marks switched on. `more` are further flags. Generated headers
 * that do not exist yet get stand-ins, whose folders are added to those. False after a message, if
 * the compiler cannot be run. */
bool preprocess(preprocessed *result, const options *given, workspace *space, const argument *input,
                words *more);

/* The same, but the text is the one that the compiler itself would compile. */
bool preprocess_as_compiled(preprocessed *result, const options *given, workspace *space,
                            const argument *input, words more);

/* Whether a text from the first would be the same from the second. */
bool is_as_compiled(const preprocessed *read, const options *given, bool is_fortified);

/* Whether the text may have #pragma GCC optimize, or the attribute, ask for -fwrapv. */
bool asks_to_wrap(const char *text);
/* Whether the text may define a kernel. */
bool has_kernel_mark(const char *text);
/* The line of the first kernel that the file itself defines, not a header of it; or 0. */
int line_of_own_kernel(const char *text);

/* Has the compiler assert the source's assumptions, and reports those that fail. */
void check_assumptions(ir_unit *unit, c_source *source, bool is_gcc, const options *given,
                       workspace *space);

#endif
