/* Runs gfortran on one file. */
#include "driver/fortran.h"

int compile_fortran(const options *given, workspace *space, const argument *input,
                    const char *object, words more)
{
    words command = options_command(given, TO_SOURCE);
    words_join(given->memory, &command, more);
    if (input->language) WORDS_ADD(given->memory, &command, "-x", input->language);
    WORDS_ADD(given->memory, &command, "-c", input->path, "-o", object);
    return workspace_run(space, command);
}
