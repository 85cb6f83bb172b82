/* Transposes a matrix whose sides are not whole tiles, and checks it.
 *
 *     weftcc -O2 main.c transpose.c -o transpose
 */
#include <weft/weft.h>

#include "transpose.h"
#include "transpose.weft.h"

int main(void)
{
    const int rows = 1000, columns = 1500, tile = TRANSPOSE_TILE;
    weft_queue *q;
    WEFT_CHECK(weft_queue_create(NULL, 0, &q));
    float(*a)[columns] = weft_buffer_alloc(rows * sizeof *a);
    float(*t)[rows] = weft_buffer_alloc(columns * sizeof *t);
    if (!a || !t) return 1;
    for (int j = 0; j < rows; j++)
        for (int i = 0; i < columns; i++) a[j][i] = (float)(j * columns + i);

    const weft_range tiles =
        weft_range2(0, (columns + tile - 1) / tile, 0, (rows + tile - 1) / tile);
    WEFT_CHECK(transpose_launch(q, tiles, rows, columns, &a[0][0], &t[0][0]));

    int wrong = 0;
    for (int j = 0; j < rows; j++)
        for (int i = 0; i < columns; i++) wrong += t[i][j] != a[j][i];
    printf("transposed %d x %d, with %d elements wrong\n", rows, columns, wrong);
    weft_buffer_free(a);
    weft_buffer_free(t);
    weft_queue_release(q);
    return wrong != 0;
}
