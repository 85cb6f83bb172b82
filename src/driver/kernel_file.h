/* One file with kernels, from its source to its header and its objects. */
#ifndef WEFT_DRIVER_KERNEL_FILE_H
#define WEFT_DRIVER_KERNEL_FILE_H

#include "driver/reader.h"
#include "frontend/c/frontend.h"

typedef struct {
    const argument *input;
    ir_unit unit;
    host_interface interface;
    const char *fortran_module; /* under --fortran */
    words includes;             /* the files that it read, but for generated headers */
    words system_includes;      /* those among the system's headers, which are not in `includes` */
    /* From plan_objects: */
    words objects; /* the user's code, then the generated code */
    int first_job; /* there is one for each object, in the same order */
} kernel_file;

/* Parses, lowers and analyses. A file with no kernels succeeds. False after a message. */
bool kernel_file_read(kernel_file *file, const options *given, workspace *space,
                      const reader *clang);

/* The same from the text of a .wir file. It has no interface. */
bool kernel_file_read_ir(kernel_file *file, const options *given, const char *text);

/* What a printer writes for a copy of the unit, after a stage of passes. NULL if they refuse. */
const char *kernel_file_emit(kernel_file *file, const options *given, stage_id stage,
                             void (*emit)(ir_unit *, FILE *));

/* The folder that NAME.weft.h goes to: the output's. */
const char *header_folder(const options *given);
const char *header_name(arena *memory, const char *source);

/* objects.c: writes the generated code, and adds the jobs that compile it and that compile the file
 * itself to `object`. `more` are flags for the latter. */
bool plan_objects(kernel_file *file, const options *given, workspace *space, const char *object,
                  words more, jobs *list);
/* objects.c: the status of those jobs once they have run, with the messages that were held back. */
int judge_objects(const kernel_file *file, jobs list);
/* objects.c: the linker that the user's compiler would run, or NULL after a message. */
const char *find_linker(const options *given, workspace *space);
/* objects.c: merges the generated objects into the user's. */
bool merge_objects(const kernel_file *file, const options *given, workspace *space,
                   const char *linker);

#endif
