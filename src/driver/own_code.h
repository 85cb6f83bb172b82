/* Compiling a file's own code. It is compiled as cc would compile it, so its diagnostics and
 * dependencies are cc's own. If weftcc has something to add, that object is then replaced, in
 * silence, by one from the amended text. */
#ifndef WEFT_DRIVER_OWN_CODE_H
#define WEFT_DRIVER_OWN_CODE_H

#include "driver/kernel_file.h"

typedef struct own_code {
    const kernel_file *file;
    const options *given;
    const char *object;
    words header_flags, dependency_flags;
    int amending_job; /* or -1 */
    /* What that job may write: preprocessed texts, and the note with the file's offers. */
    const char *plain, *aliased, *marked, *note;
} own_code;

/* Adds the job that compiles the file, last, and makes its object the file's first. */
void plan_own_code(own_code *own, kernel_file *file, workspace *space, jobs *list);
/* Once the jobs have succeeded. False after a message, which only a file with kernels can earn. */
bool finish_own_code(const own_code *own, workspace *space, jobs list);

/* amendments.c: that job, which is given an own_code. */
int write_amendments(void *own);
/* Its statuses. Assembly that names a variable rules out LTO, which may put the two apart. */
enum { AMENDED, NOT_AMENDED, AMENDED_IN_ASSEMBLY };

#endif
