// The baseline of the sort's rows.
#include "gnu_sort.h"

#include <parallel/algorithm>

void gnu_sort_floats(float *keys, size_t count)
{
    __gnu_parallel::sort(keys, keys + count);
}

void gnu_sort_doubles(double *keys, size_t count)
{
    __gnu_parallel::sort(keys, keys + count);
}
