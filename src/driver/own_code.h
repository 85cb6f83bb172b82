/* Compiling a file's own code. Its diagnostics and dependencies are those that cc would give. If
 * weftcc has something to add, the object comes from the amended text. */
#ifndef WEFT_DRIVER_OWN_CODE_H
#define WEFT_DRIVER_OWN_CODE_H

#include "driver/kernel_file.h"

typedef struct own_code {
    const kernel_file *file;
    const options *given;
    const char *object;
    words header_flags, dependency_flags;
    words offload_flags; /* the user's, if `given` lacks them */
    /* What write_amendments may write: preprocessed texts, and the note with the file's IR. */
    const char *plain, *aliased, *marked, *note;
    const char *bare_note; /* for an object that has nothing added */
} own_code;

/* Adds the job that compiles the file, and makes its object the file's first. Only a file with
 * kernels can fail for Weft's sake. */
void plan_own_code(own_code *own, kernel_file *file, jobs *list);

/* amendments.c: a job's task, which is given an own_code. */
int write_amendments(void *own);
/* Its statuses. Assembly that names a variable rules out LTO, which may put the two apart. */
enum { AMENDED, NOT_AMENDED, AMENDED_IN_ASSEMBLY };

#endif
