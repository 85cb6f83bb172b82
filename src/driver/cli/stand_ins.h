/* The scripts that `weft wrap` puts in the compilers' place. */
#ifndef WEFT_DRIVER_CLI_STAND_INS_H
#define WEFT_DRIVER_CLI_STAND_INS_H

#include "support/words.h"

/* Whether it is a program with the name of a compiler that Weft can stand in for. */
bool is_compiler(const char *path);

/* The absolute path of each such compiler that $PATH leads to. */
words compilers_on_path(arena *memory);

/* A lasting folder with a stand-in of the same name for each. NULL after a message. */
const char *stand_ins_for(arena *memory, words compilers);

#endif
