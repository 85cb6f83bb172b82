/* Finding out how the user's compiler reads C. */
#ifndef WEFT_DRIVER_READER_H
#define WEFT_DRIVER_READER_H

#include "driver/meaning.h"
#include "frontend/c/frontend.h"
#include "support/workspace.h"

typedef struct {
    c_reading reading;
    meaning flags;
    bool has_64_bit_pointers, is_x86_64, is_fortified;
} reader;

/* Asks the user's compiler for its macros and include folders. False after a message. */
bool reader_open(reader *clang, const options *given, workspace *space);

#endif
