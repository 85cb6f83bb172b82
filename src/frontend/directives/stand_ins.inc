/* Functions of the C library that a loop may call, with the results of glibc's. libclang reads them
 * after the user's text, and a call of NAME is lowered as one of weft_stand_in_NAME. */

static unsigned long weft_stand_in_strlen(const char *text)
{
    unsigned long length = 0;
    while (text[length]) length++;
    return length;
}

static int weft_stand_in_strncmp(const char *a, const char *b, unsigned long most)
{
    unsigned long k;
    for (k = 0; k < most; k++)
        if (a[k] != b[k] || !a[k]) return (unsigned char)a[k] - (unsigned char)b[k];
    return 0;
}

static int weft_stand_in_strcmp(const char *a, const char *b)
{
    return weft_stand_in_strncmp(a, b, -1UL);
}

static int weft_stand_in_memcmp(const void *first, const void *second, unsigned long bytes)
{
    const unsigned char *a = first, *b = second;
    unsigned long k;
    for (k = 0; k < bytes; k++)
        if (a[k] != b[k]) return a[k] - b[k];
    return 0;
}

/* Three steps of the C standard's example, which give 11, 10 and 10 bits. */
static int weft_stand_in_rand_r(unsigned *state)
{
    const unsigned high = *state * 1103515245U + 12345U, middle = high * 1103515245U + 12345U,
                   low = middle * 1103515245U + 12345U;
    *state = low;
    return (int)((high >> 16 & 2047) << 20 | (middle >> 16 & 1023) << 10 | (low >> 16 & 1023));
}

static void weft_reverse_elements(unsigned char *base, long bytes, long first, long end)
{
    long k;
    for (end--; first < end; first++, end--) {
        for (k = 0; k < bytes; k++) {
            const unsigned char kept = base[first * bytes + k];
            base[first * bytes + k] = base[end * bytes + k];
            base[end * bytes + k] = kept;
        }
    }
}

/* glibc's qsort is stable, so this is a merge sort, but one that needs no room. To merge two runs it
 * halves the longer, finds that place in the other, and exchanges the two parts in between. That
 * leaves two smaller merges, of which the larger waits on a stack. */
#define WEFT_STAND_IN_QSORT(compare)                                                           \
    static void weft_stand_in_qsort_##compare(void *array, unsigned long count, unsigned long size) \
    {                                                                                          \
        unsigned char *base = array;                                                           \
        const long n = (long)count, bytes = (long)size;                                        \
        long waiting[64][3], width, start;                                                     \
        for (width = 1; width < n; width *= 2) {                                               \
            for (start = 0; start + width < n; start += 2 * width) {                           \
                long a = start, b = start + width, c = b + width < n ? b + width : n, top = 0; \
                for (;;) {                                                                     \
                    if (a < b && b < c && compare((void *)(base + (b - 1) * bytes), (void *)(base + b * bytes)) > 0) { \
                        const int halves_left = b - a > c - b;                                 \
                        const long half = halves_left ? (a + b) / 2 : (b + c + 1) / 2;         \
                        long low = halves_left ? b : a, high = halves_left ? c : b, i, j, m;   \
                        while (low < high) {                                                   \
                            m = (low + high) / 2;                                              \
                            i = halves_left ? half : m;                                        \
                            j = halves_left ? m : half - 1;                                    \
                            if ((compare((void *)(base + i * bytes), (void *)(base + j * bytes)) > 0) == halves_left) \
                                low = m + 1;                                                   \
                            else                                                               \
                                high = m;                                                      \
                        }                                                                      \
                        i = halves_left ? half : low;                                          \
                        j = halves_left ? low : half;                                          \
                        m = i + j - b;                                                         \
                        weft_reverse_elements(base, bytes, i, b);                              \
                        weft_reverse_elements(base, bytes, b, j);                              \
                        weft_reverse_elements(base, bytes, i, j);                              \
                        if (m - a < c - m) {                                                   \
                            waiting[top][0] = m, waiting[top][1] = j, waiting[top++][2] = c;   \
                            b = i, c = m;                                                      \
                        } else {                                                               \
                            waiting[top][0] = a, waiting[top][1] = i, waiting[top++][2] = m;   \
                            a = m, b = j;                                                      \
                        }                                                                      \
                    } else if (top--) {                                                        \
                        a = waiting[top][0], b = waiting[top][1], c = waiting[top][2];         \
                    } else {                                                                   \
                        break;                                                                 \
                    }                                                                          \
                }                                                                              \
            }                                                                                  \
        }                                                                                      \
    }
