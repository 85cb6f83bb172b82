/* What a program's `parallel` regions ask of their teams, from the sketches of all its files. */
#ifndef WEFT_ANALYSIS_REGIONS_H
#define WEFT_ANALYSIS_REGIONS_H

#include "ir/sketch.h"

typedef struct regions regions;

regions *regions_open(arena *memory);
void regions_close(regions *r);

/* All files and loops come before any question. A loop may be added again once it is known to stay
 * on the host. False if the text is no sketch. */
bool regions_add_file(regions *r, const char *sketch);
void regions_add_loop(regions *r, const char *hook, bool shares, bool is_kernel, bool reads_own);

/* Why the code around this loop does not let it be a launch; or NULL. A loop `excludes` if it has
 * atomic or critical updates. */
const char *regions_obstacle(regions *r, const char *hook, bool excludes);

/* Those regions whose loops may be launches. */
region_verdicts regions_judge(regions *r);

#endif
