#include "helpers.h"

static int weight = 3;

int length_of(const series *s)
{
    return s->count;
}

int weighed(const series *s, int k)
{
    return s->values[k] * weight;
}

void tally(int *count)
{
#pragma omp atomic
    ++*count;
}

int by_key(const void *a, const void *b)
{
    return ((const pair *)a)->key - ((const pair *)b)->key;
}
