/* A quiet machine's rare delays are paid out of savings. Those are capped, so that a machine that
 * becomes crowded is soon noticed, and so are rests, for one that becomes quiet. */
#include "backends/cpu/crowding.h"

enum { FIRST_REST_FACTOR = 4, REST_GROWTH = 4, MOST_REST_FACTOR = 64 };

void crowding_book(struct crowding *crowding, int threads, double saved, double now)
{
    const double most_saved = 0.05, longest_rest = 1, thread_start = 1e-4;
    crowding->saved += saved;
    if (crowding->saved > most_saved) *crowding = (struct crowding){.saved = most_saved};
    if (crowding->saved > -CROWDING_LEAST_DELAY - threads * thread_start) return;

    const double factor = crowding->rest_factor ? crowding->rest_factor : FIRST_REST_FACTOR;
    const double rest = -crowding->saved * factor;
    *crowding =
        (struct crowding){.delay = -saved > -crowding->saved ? -saved : -crowding->saved,
                          .rest_end = now + (rest < longest_rest ? rest : longest_rest),
                          .rest_factor = factor < MOST_REST_FACTOR ? factor * REST_GROWTH : factor};
}
