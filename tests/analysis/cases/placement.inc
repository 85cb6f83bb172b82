/* Item loops, and arrays sized at run time, where they cannot stand. */
#include <weft/kernel.h>

WEFT_KERNEL void leaves(weft_index g, int *a)
{
    WEFT_FOR_ITEMS(x, 0, 8)
        if (a[x]) break; // error: 'break' cannot leave
    WEFT_FOR_ITEMS(x, 0, 8)
        if (a[x]) return; // error: 'return' cannot leave
    WEFT_FOR_ITEMS(x, 0, 8)
        if (a[x]) goto out; // error: 'goto' cannot leave
    WEFT_FOR_ITEMS(x, 0, 8) {
        for (;;) break;
        switch (a[x]) { case 1: continue; default: break; }
        if (a[x]) goto next;
        a[x] = 1;
    next:;
    }
out:
    goto next; // error: cannot enter
}

static void fill(int *a)
{
    WEFT_FOR_ITEMS(x, 0, 8) a[x] = 0;
}

WEFT_KERNEL void nested(weft_index g, int *a)
{
    WEFT_FOR_ITEMS(y, 0, 8)
        WEFT_FOR_ITEMS(x, 0, y) a[8 * y + x] = 0; // error: depend on the item 'y'
    WEFT_FOR_ITEMS(y, 0, 8) {
        a[y] = 0;
        WEFT_FOR_ITEMS(x, 0, 8) a[8 * y + x] = 0; // error: only statement
    }
    WEFT_FOR_ITEMS(y, 0, 8)
        if (y)
            WEFT_FOR_ITEMS(x, 0, 8) a[8 * y + x] = 0; // error: only statement
    WEFT_FOR_ITEMS(y, 0, 8)
        fill(a + 8 * y); // error: 'fill' has an item loop
    WEFT_FOR_ITEMS(y, 0, 8) {
        WEFT_FOR_ITEMS(x, 0, 8) { a[8 * y + x] = 0; }
    }
}

WEFT_KERNEL void sizes(weft_index g, int n, int m, int *a)
{
    const int width = 2 * n + 1;
    int later = n, fine[width][3];
    later++;
    m--;
    int by_index[g + 1]; // error: the index 'g'
    int by_variable[later]; // error: 'later', which may change
    int by_parameter[m]; // error: 'm', which the kernel changes
    WEFT_FOR_ITEMS(x, 0, 8) {
        int own[a[x]]; // error: no bound on the length of 'own'
    }
}

WEFT_KERNEL void sized_by_data(weft_index g, int *a)
{
    int tile[a[0]]; // error: the contents of 'a'
    WEFT_FOR_ITEMS(x, 0, 8) tile[x] = 0;
}

WEFT_KERNEL void flat(weft_index i, int n)
{
    int bounded[n], own[i + 1]; // error: no bound on the length of 'own'
}
