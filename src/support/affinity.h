/* The cores that a thread may use. A new thread inherits them, and under OMP_PROC_BIND an OpenMP
 * library leaves the thread that calls Weft just one. */
#ifndef WEFT_SUPPORT_AFFINITY_H
#define WEFT_SUPPORT_AFFINITY_H

#include <sched.h>

/* Empty if it could not be read. */
struct affinity {
    cpu_set_t cpus[8192 / CPU_SETSIZE]; /* as many as Linux can have */
};

/* These two are of the calling thread. */
void affinity_save(struct affinity *saved);
void affinity_restore(const struct affinity *saved);

/* The thread's cores, and if OpenMP binds threads, those of all its places. */
void affinity_of_program(struct affinity *all);

/* Saves the thread's cores, and gives it the program's. */
void affinity_widen(struct affinity *saved);

#endif
