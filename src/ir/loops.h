/* How a front end hands over a program's parallel loops. It states what the source says, and the
 * `loops` stage of passes decides the rest, at the link.
 *
 * A loop is a kernel with no indices. Its function is the construct as one thread would run it:
 *
 *     a prologue          declares what the clauses make private, and starts the counter
 *     one STMT_LOOP       with the attribute `launch`, among the body's own statements
 *     an epilogue         assigns what is `lastprivate`, and counters whose final values hold
 *
 * A `private` variable is a local of the prologue with no value, and a `firstprivate` one is a
 * local that the prologue fills. The function's place is that of the loop's own statement, which
 * names it to the user. Its parameters are the captures: the host function's variables that the
 * construct names, laid out as a C struct. Globals stay VAR_GLOBAL, and calls may be imports.
 *
 * Attributes of the kernel:
 *   loop       the construct, in the user's words: "omp parallel for", "do concurrent"
 *   symbol     of its hook, `int hook(void *captures)`; see <weft/abi_loop.h>
 *   refusal    why it stays on the host, a line for each reason, as "file:line: reason". The front
 *              end then leaves the function empty, and the host may pass no captures
 *   shares     it shares work among a team that already exists, as `omp for` does
 *   chunked    the program chose which iterations share a thread: a chunk's size, or a team's
 *   on_target  it is in a `target` or OpenACC region, whose team on the host is of one
 *   optional   nobody marked it, as with a Fortran array assignment, so it is worth launching only
 *              where its data is
 *   on_host    the passes have moved it to unit->host_loops, and emptied its function
 *
 * Of a capture:
 *   variable   it is a variable's address, and `extents` gives an array's shape. Without this it is
 *              the value of a scalar that the construct does not assign and nothing points to
 *   own        no directive vouches for it. It is private to each thread of the enclosing region,
 *              a local of a function with an orphaned loop, or a variable that OpenACC or
 *              `do concurrent` leaves to the compiler. If it is or holds a pointer, that may lead
 *              to memory of the thread's own. Globals that are `thread_local` are the same
 *   dead       nothing reads the value that the loop leaves, but perhaps this same loop; and no
 *              pointer from outside the construct leads to it
 *   logical    its reduction is && or ||, which leaves 0 or 1 in a number of any type
 *
 * One that a clause reduces is a `variable` with its `reduction` set, even if it is a global. For
 * an array section it is the address of the first element, and its extent is the section's length.
 * The body updates it as the source does, in any form. The prologue calls a user's combiner.
 *
 * Of a STMT_LOOP, at any depth, and of each loop that `collapse` covers:
 *   parallel   LOOP_THREADS: iterations on different threads do not race.
 *              LOOP_CONCURRENT: no iteration uses a value that another defines.
 *              Without it nothing is promised, as under `acc kernels` and `omp simd`
 * An inner directive's private variables are declared in a block around its loop. Its reduction
 * clauses are dropped, so scalars are updated in order; one of an array also drops `parallel`.
 *
 * Of a STMT_BLOCK, whose statements are plain:
 *   atomic     its text is "update", "read", "write", "capture" or "compare"
 *   critical   its text is the section's name, or ""
 *   ordered    it is a critical one that runs in the order of the iterations. Its loop is not
 * `parallel`
 *
 * Of a local:
 *   constant   nothing writes it through its address
 *
 * Of an external function:
 *   refusal    why no device can call it, with no place */
#ifndef WEFT_IR_LOOPS_H
#define WEFT_IR_LOOPS_H

#include "ir/build.h"

#define LOOP_THREADS "threads"
#define LOOP_CONCURRENT "concurrent"

/* Whether a kernel is, or was made from, a program's loop. */
static inline bool ir_is_loop(const ir_kernel *kernel)
{
    return ir_attribute_of(kernel->attributes, "loop");
}

#endif
