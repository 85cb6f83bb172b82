/* A loop has no caller to return a status to. So a failure that the host cannot make good, by
 * running the loop itself, ends the program. */
#ifndef WEFT_RUNTIME_LOOPS_FAILURE_H
#define WEFT_RUNTIME_LOOPS_FAILURE_H

#include <weft/abi.h>
#include <weft/weft.h>

/* Reports this thread's last failure. The kernel may be NULL. */
_Noreturn void end_program(weft_status status, const weft_abi_kernel *kernel);

#endif
