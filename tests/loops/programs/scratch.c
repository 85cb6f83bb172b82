/* Arrays that each thread reuses, or has its own copy of. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 40, COLUMNS = 24 };

static double grid[ROWS][COLUMNS], line[COLUMNS + 1], pivot;
#pragma omp threadprivate(line, pivot)

static void print_sum(const char *name)
{
    double sum = 0;
    for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < COLUMNS; i++) sum += grid[j][i] * (1 + i + j);
    printf("%s %a\n", name, sum);
}

static void load_line(int j, int count)
{
    for (int i = 0; i < count; i++) line[i] = grid[j][i] + j;
}

static void reverse_rows(int loaded, int used)
{
#pragma omp parallel for
    for (int j = 0; j < ROWS; j++) { /* kernel: scratch line */
        load_line(j, loaded);
        pivot = line[0];
        for (int i = 0; i < used; i++) grid[j][i] = line[used - 1 - i] - pivot / 2;
    }
}

/* Its last element comes from before the loop. */
static void add_old_value(int count)
{
#pragma omp parallel copyin(line)
#pragma omp for
    for (int j = 0; j < ROWS; j++) { /* declined */
        load_line(j, count);
        for (int i = 0; i < count; i++) grid[j][i] = line[i] + line[count];
    }
}

static void in_a_region(int count)
{
#pragma omp parallel
    {
        double fixed[COLUMNS], sized[count];
#pragma omp for
        for (int j = 0; j < ROWS; j++) { /* kernel: scratch sized */
            for (int i = 0; i < count; i++) fixed[i] = grid[j][i], sized[i] = i * j;
            for (int i = 0; i < count; i++) grid[j][i] = fixed[count - 1 - i] + sized[i];
        }
    }
}

static void private_arrays(int count)
{
    double large[20000], sized[count], weights[3] = {1, 2, 4}, last[2];
    double table[count];
    for (int i = 0; i < count; i++) table[i] = i * 0.5;
#pragma omp parallel for private(large, sized) firstprivate(weights, table) lastprivate(last)
    for (int j = 0; j < ROWS; j++) { /* kernel */
        for (int i = 0; i < count; i++) large[i * 800] = sized[i] = grid[j][i];
        for (int i = 0; i < count; i++)
            grid[j][i] = large[(count - 1 - i) * 800] * weights[i % 3] + sized[0] + table[i];
        last[0] = j, last[1] = sized[1];
    }
    printf("%a %a\n", last[0], last[1]);
#pragma omp parallel for firstprivate(weights)
    for (int j = 0; j < ROWS; j++) { /* kernel */
        weights[1] = j;
        grid[j][0] += weights[0] + weights[1] * weights[2];
    }
}

/* Either pointer may be a thread's own. */
static void reflect(double (*rows)[COLUMNS], double *buffer)
{
#pragma omp for
    for (int j = 0; j < ROWS; j++) { /* kernel: scratch buffer */
        for (int i = 0; i < COLUMNS; i++) buffer[i] = rows[j][i];
        for (int i = 0; i < COLUMNS; i++) rows[j][i] += buffer[COLUMNS - 1 - i];
    }
}

static void behind_pointers(int count)
{
#pragma omp parallel
    {
        double *buffer = malloc(COLUMNS * sizeof *buffer);
        reflect(grid, buffer);
        free(buffer);
    }
    double *work = malloc((size_t)(omp_get_max_threads() * count) * sizeof *work), rows[64][2];
#pragma omp parallel for
    for (int j = 0; j < ROWS; j++) { /* kernel: scratch work */
        const int me = omp_get_thread_num();
        for (int i = 0; i < count; i++) work[me * count + i] = grid[j][i] - i;
        rows[me][0] = j, rows[me][1] = work[me * count];
        for (int i = 0; i < count; i++) grid[j][i] = (work + me * count)[i / 2] + rows[me][i % 2];
    }
    free(work);
}

static void rotate(double *row, const int *count)
{
    double copy[*count];
    for (int i = 0; i < *count; i++) copy[i] = row[i];
    for (int i = 0; i < *count; i++) row[i] = copy[(i + 1) % *count];
}

static void lengths_from_data(void)
{
    int counts[ROWS];
    for (int j = 0; j < ROWS; j++) counts[j] = 1 + j * 5 % COLUMNS;
#pragma omp parallel for
    for (int j = 0; j < ROWS; j++) /* kernel */
        rotate(grid[j], &counts[j]);
}

int main(void)
{
    for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < COLUMNS; i++) grid[j][i] = (i * 7 + j * 3) % 11;
    line[COLUMNS] = 3;
    reverse_rows(COLUMNS, COLUMNS);
    reverse_rows(COLUMNS, 5);
    print_sum("threadprivate");
    add_old_value(COLUMNS);
    print_sum("old");
    in_a_region(COLUMNS - 2);
    print_sum("region");
    private_arrays(COLUMNS);
    print_sum("private");
    behind_pointers(COLUMNS);
    print_sum("pointers");
    lengths_from_data();
    print_sum("data");
    return 0;
}
