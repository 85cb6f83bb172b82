/* Reductions across ranks. Each operation is exact, associative and commutative, so whatever tree
 * MPI chooses gives the same bits on every rank. */
#include <limits.h>

#include <weft/kernel.h>

#include "internal.h"

enum { EXACT_WORDS = sizeof(weft_exact) / sizeof(int64_t) };

static weft_status check(const char *call, MPI_Comm comm, const void *values, size_t count)
{
    TRY(check_communicator(call, comm));
    if ((values || !count) && count <= INT_MAX / EXACT_WORDS) return WEFT_OK;
    return weft_error_set(WEFT_ERROR_INVALID, "%s: the values are NULL, or over %d in number", call,
                          INT_MAX / EXACT_WORDS);
}

weft_status weft_mpi_sum_exact(MPI_Comm comm, weft_exact *sums, size_t count)
{
    TRY(check(__func__, comm, sums, count));
    for (size_t k = 0; k < count; k++) weft_exact_carry_(&sums[k]);
    TRY(mpi_status(
        MPI_Allreduce(MPI_IN_PLACE, sums, (int)count * EXACT_WORDS, MPI_INT64_T, MPI_SUM, comm)));
    for (size_t k = 0; k < count; k++) weft_exact_carry_(&sums[k]);
    return WEFT_OK;
}

weft_status weft_mpi_sum(MPI_Comm comm, double *values, size_t count)
{
    enum { AT_ONCE = 32 };
    TRY(check(__func__, comm, values, count));
    for (size_t first = 0; first < count; first += AT_ONCE) {
        const size_t some = count - first < AT_ONCE ? count - first : AT_ONCE;
        weft_exact sums[AT_ONCE] = {0};
        for (size_t k = 0; k < some; k++) weft_exact_add(&sums[k], values[first + k]);
        TRY(weft_mpi_sum_exact(comm, sums, some));
        for (size_t k = 0; k < some; k++) values[first + k] = weft_exact_round(&sums[k]);
    }
    return WEFT_OK;
}

/* ---- Least and greatest ---- */

static double one_nan(double x)
{
    return isnan(x) ? NAN : x;
}

static void least(void *in, void *inout, int *count, MPI_Datatype *type)
{
    double *a = in, *b = inout;
    (void)type;
    for (int k = 0; k < *count; k++) b[k] = one_nan(weft_min(a[k], b[k]));
}

static void least_location(void *in, void *inout, int *count, MPI_Datatype *type)
{
    weft_loc *a = in, *b = inout;
    (void)type;
    for (int k = 0; k < *count; k++) weft_loc_min(&b[k], a[k].value, a[k].index);
}

/* Each element starts with a double. The greatest is the least of those negated. */
static weft_status find_extreme(const char *call, MPI_Comm comm, void *values, size_t count,
                                int doubles, bool greatest)
{
    TRY(check(call, comm, values, count));
    MPI_Datatype element;
    MPI_Op operation;
    MPI_Type_contiguous(doubles, MPI_INT64_T, &element);
    MPI_Type_commit(&element);
    MPI_Op_create(doubles == 1 ? least : least_location, true, &operation);
    for (size_t k = 0; greatest && k < count; k++) ((double *)values)[k * doubles] *= -1;
    const int code = MPI_Allreduce(MPI_IN_PLACE, values, (int)count, element, operation, comm);
    for (size_t k = 0; greatest && k < count; k++) ((double *)values)[k * doubles] *= -1;
    MPI_Op_free(&operation);
    MPI_Type_free(&element);
    return mpi_status(code);
}

weft_status weft_mpi_min(MPI_Comm comm, double *values, size_t count)
{
    return find_extreme(__func__, comm, values, count, 1, false);
}

weft_status weft_mpi_max(MPI_Comm comm, double *values, size_t count)
{
    return find_extreme(__func__, comm, values, count, 1, true);
}

weft_status weft_mpi_loc_min(MPI_Comm comm, weft_loc *locations, size_t count)
{
    return find_extreme(__func__, comm, locations, count, 2, false);
}

weft_status weft_mpi_loc_max(MPI_Comm comm, weft_loc *locations, size_t count)
{
    return find_extreme(__func__, comm, locations, count, 2, true);
}
