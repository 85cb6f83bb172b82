/* A first look at a command's sources, by asking the user's compiler what each includes. Only a
 * file that includes <weft/kernel.h> is worth parsing, however its kernels are spelt. */
#ifndef WEFT_DRIVER_SURVEY_H
#define WEFT_DRIVER_SURVEY_H

#include "driver/options.h"
#include "support/workspace.h"

typedef struct {
    LIST(const argument *) candidates; /* C files that may define kernels */
    words rules;                       /* for each source, what cc -M printed */
    const char *folder_flag; /* puts generated headers on the path; NULL if none is read */
} survey;

/* Standard input may be read several times, so it is kept in a file. */
bool keep_standard_input(const options *given, workspace *space);

/* False after a message. */
bool survey_sources(survey *found, const options *given, workspace *space);
/* Whether a source includes a file with this in its path. */
bool survey_includes(const survey *found, const char *name);

#endif
