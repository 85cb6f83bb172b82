/* Saves and restores a run, in the format of docs/hydro-checkpoint.md. */
#ifndef HYDRO_CHECKPOINT_H
#define HYDRO_CHECKPOINT_H

#include "history.h"
#include "simulation.h"

/* A run replaces only its own checkpoint: the one that it restarted from or last wrote, which it
 * knows by the file's checksum. Any other file at the path is kept under a numbered name. `own` is
 * that checksum, or 0 at first, and the new one is returned. */
uint64_t checkpoint_write(const char *path, const simulation *s, const history *h, uint64_t own);

/* Sets the fields, the clock and the history, and returns the checksum. Fails if the file is
 * damaged or of another mesh. */
uint64_t checkpoint_read(const char *path, simulation *s, history *h);

/* Whether there is a file that begins as a checkpoint does. */
bool checkpoint_is_at(const char *path);

#endif
