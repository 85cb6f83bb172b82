/* Loops that nothing vouches for, with seeded random strides, shifts and overlaps. The check device
 * reports a race in any that is launched though its iterations depend on each other. */
/* flags: -O2 -fopenacc */
/* devices: openmp check */
#include <stdint.h>
#include <stdio.h>

enum { SIZE = 4096, MIDDLE = SIZE / 2, TRIALS = 300 };

static uint32_t data[SIZE];
static uint64_t seed = 7;

static int between(int low, int high)
{
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (int)(seed >> 33) % (high - low + 1);
}

static void update(uint32_t *to, const uint32_t *from, int nx, int ny, int sx, int sy, int tx,
                   int ty)
{
#pragma acc kernels
    for (int j = 0; j < ny; j++) /* kernel: proven at launch */
        for (int i = 0; i < nx; i++) to[j * sy + i * sx] += 3 * from[j * ty + i * tx] + i;
}

static void sweep(uint32_t *a, int nx, int ny, int stride, int back)
{
#pragma acc kernels
    for (int j = 0; j < ny; j++) /* kernel: proven at launch */
        for (int i = 1; i < nx; i++) a[j * stride + i] += 5 * a[j * stride + i - 1] + a[i - back];
}

static void wrapping(uint32_t *a, int count)
{
#pragma acc kernels
    for (int i = 0; i < count; i++) /* kernel: proven at launch */
        a[(unsigned char)i] = 7 * a[(unsigned char)i] + i;
}

static void dependent(uint32_t *a, const int *where, int count)
{
#pragma acc kernels
    for (int i = 1; i < count; i++) /* host: may write an element of 'a' that another reads */
        a[i] += a[i - 1];
#pragma acc kernels
    for (int i = 0; i < count; i++) /* host: element of 'a' */
        a[where[i]] += i;
}

int main(void)
{
    for (int k = 0; k < SIZE; k++) data[k] = (uint32_t)between(0, 1000);
    for (int trial = 0; trial < TRIALS; trial++) {
        const int nx = between(1, 12), ny = between(1, 6), sx = between(-2, 2),
                  sy = between(-30, 30);
        const int is_alike = between(0, 2),
                  shift = between(0, 1) ? between(-3, 3) : between(-200, 200);
        const int tx = is_alike ? sx : between(-2, 2), ty = is_alike ? sy : between(-30, 30);
        update(data + MIDDLE, data + MIDDLE + shift, nx, ny, sx, sy, tx, ty);
        sweep(data + MIDDLE, nx, ny, sy, shift);
        if (trial % 50 == 0) wrapping(data, between(200, 320));
    }
    int where[64];
    for (int k = 0; k < 64; k++) where[k] = between(0, 20);
    dependent(data, where, 64);
    uint32_t hash = 0;
    for (int k = 0; k < SIZE; k++) hash = 31 * hash + data[k];
    printf("%u\n", hash);
    return 0;
}
