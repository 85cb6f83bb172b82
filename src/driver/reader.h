/* Reading a C file with libclang, as the user's compiler would read it. */
#ifndef WEFT_DRIVER_READER_H
#define WEFT_DRIVER_READER_H

#include "driver/meaning.h"
#include "frontend/c/source.h"
#include "support/workspace.h"

typedef struct {
    CXIndex index;
    words arguments, written_arguments; /* for both readings; more for the file as written */
    meaning flags;
    bool has_64_bit_pointers, is_x86_64;
} reader;

/* Asks the user's compiler for its macros and include folders. False after a message. */
bool reader_open(reader *clang, const options *given, workspace *space);
void reader_close(reader *clang);

/* Fills the source, which may hold errors. `more` are flags for the file as written. False after a
 * message. Release it either way. */
bool reader_parse(const reader *clang, c_source *source, const char *path,
                  const char *preprocessed_path, words more);
void reader_release(c_source *source);

/* triage.c: whether the file defines a kernel. */
bool defines_kernels(CXTranslationUnit source);
/* triage.c: reports those of libclang's errors that could change a kernel, or in a file that seems
 * to have none, hide one. The rest are for the user's compiler to judge. */
void report_errors(ir_unit *unit, c_source *source, bool has_kernels);

#endif
