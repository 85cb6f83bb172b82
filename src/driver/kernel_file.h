/* One file with kernels, from its source to its header and its objects. Under -fweft-loops every C
 * file is one, though it may have no kernels. */
#ifndef WEFT_DRIVER_KERNEL_FILE_H
#define WEFT_DRIVER_KERNEL_FILE_H

#include "codegen/emit.h"
#include "driver/reader.h"
#include "frontend/c/frontend.h"

typedef struct {
    const argument *input;
    ir_unit unit;
    host_interface interface;
    const char *fortran_module; /* under --fortran */
    words includes;             /* the files that it read, but for generated headers */
    words system_includes;      /* those among the system's headers, which are not in `includes` */
    const char *tag;            /* see c_reading */
    shared_statics statics;     /* that its kernels use */
    bool waits;                 /* its kernels import helpers, so `unit` is the front end's still */
    const variant_range *processors; /* that the program can run on, if it is not any; for loops */
    /* As its jobs are planned: */
    words objects;             /* the user's code, then the generated code; at a link, the latter */
    int first_job;             /* there is one for each object, in the same order */
    const char *target_object; /* the one for omp-target, or NULL */
} kernel_file;

/* Parses, lowers and analyses. A file with no kernels succeeds. False after a message. */
bool kernel_file_read(kernel_file *file, const options *given, workspace *space,
                      const reader *clang);

/* The same from the text of a .wir file. It has no interface. */
bool kernel_file_read_ir(kernel_file *file, const options *given, const char *text);

/* What a printer writes for a copy of the unit, after a stage of passes. NULL if they refuse. */
const char *kernel_file_emit(kernel_file *file, const options *given, stage_id stage,
                             void (*emit)(ir_unit *, FILE *));

/* An empty unit, with what the flags mean for it. */
ir_unit new_unit(const options *given, const reader *clang, const char *path);
/* For c_reading: it depends on the file's name and its preprocessed text, and on no path. */
const char *tag_of_text(arena *memory, const argument *input, const char *text);

/* The folder that NAME.weft.h goes to: the output's. */
const char *header_folder(const options *given);
const char *header_name(arena *memory, const char *source);

/* objects.c: writes the generated code, and adds the jobs that compile it. A file that waits gets
 * its launchers and stores its IR, and the link gives it the rest. */
bool plan_generated_code(kernel_file *file, const options *given, workspace *space, jobs *list);
/* objects.c: the status of those jobs once they have run, with the messages that were held back. */
int judge_objects(const kernel_file *file, jobs list);
/* objects.c: finishes the object for omp-target, if there is one. */
bool link_device_code(const kernel_file *file, const options *given, workspace *space);
/* objects.c: does that, and merges the generated objects into the user's. */
bool merge_objects(const kernel_file *file, const options *given, workspace *space);
/* objects.c: makes one object of several, which may replace one of them. */
bool join_objects(const options *given, workspace *space, words objects, const char *result);
/* objects.c: the object for a few small functions that weftcc has written; or NULL, in silence. */
const char *compile_glue(const options *given, workspace *space, const char *text);

#endif
