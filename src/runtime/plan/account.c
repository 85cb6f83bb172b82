/* A loss is paid off by a rest. The first is short, since a program's start says little about its
 * time loop. Each further one is longer, until losses take well under 1% of the time. */
#include "runtime/plan/account.h"

#include <math.h>

#include "runtime/plan/plan.h"
#include "support/clock.h"

enum { FIRST_REST = 3, REST_GROWTH = 8, LONGEST_REST = 200 }; /* times the loss */

static double balance, rest_end, rest_factor = FIRST_REST;

void account_book(double saved_seconds)
{
    const double most_saved = 0.25, most_owed = 1e-3, well_off = 0.05;
    balance = fmin(balance + saved_seconds, most_saved);
    if (balance > well_off) rest_factor = FIRST_REST;
    if (balance > -most_owed || fusion_mode() == FUSION_FORCED) return;
    const double now = clock_seconds();
    const bool is_resting = now < rest_end;
    rest_end = fmax(rest_end, now) - balance * rest_factor;
    if (!is_resting) rest_factor = fmin(rest_factor * REST_GROWTH, LONGEST_REST);
    balance = 0;
}

bool account_is_overdrawn(void)
{
    if (rest_end > 0 && clock_seconds() >= rest_end) rest_end = 0;
    return rest_end > 0;
}
