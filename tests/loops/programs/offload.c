/* Regions for a device: combined, spread over several lines, and with code between their loops. */
#include <omp.h>
#include <stdio.h>

enum { N = 128 };

#pragma omp declare target
static int twice(int x)
{
    return 2 * x;
}
#pragma omp end declare target

int main(void)
{
    int a[N], b[N], n = N, copied = 1, mapped = 1, sum = 0;
#pragma omp target data map(from : a) map(alloc : b[0 : n])
    {
#pragma omp target teams distribute parallel for simd
        for (int i = 0; i < n; i++) /* kernel */
            a[i] = twice(i);
#pragma omp target map(tofrom : sum) depend(out : b)
#pragma omp teams reduction(+ : sum)
        {
#pragma omp distribute
            for (int i = 0; i < n; i += 16) /* kernel */
#pragma omp parallel for reduction(+ : sum)
                for (int j = i; j < i + 16; j++) sum += b[j] = a[j] + omp_is_initial_device();
        }
#pragma omp target map(tofrom : mapped) depend(in : b)
        {
            copied = 5;
            mapped = 6;
#pragma omp parallel for
            for (int i = 0; i < n; i++) /* kernel */
                a[i] += copied * b[i];
#pragma omp parallel
            {
#pragma omp loop
                for (int i = 0; i < n; i++) /* kernel */
                    a[i] -= mapped;
            }
        }
    }
    int teams = 0, seen = 0;
#pragma omp target teams distribute map(seen)
    for (int i = 0; i < n; i++) /* kernel */
        if (omp_get_team_num() == 0 && i == 0) seen = a[i];
#pragma omp target teams distribute num_teams(2) reduction(max : teams) map(teams)
    for (int i = 0; i < n; i++) /* kernel */
        teams = teams > omp_get_num_teams() ? teams : omp_get_num_teams();
    printf("%d %d\n", teams, seen);
    printf("%d %d %d %d %d\n", a[0], a[N - 1], copied, mapped, sum);
    return 0;
}
