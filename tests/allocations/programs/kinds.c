/* Exits with 0 if memory of each kind has what the launches wrote. */
#include <stdlib.h>
#include <string.h>

enum { COUNT = 20000 };

void take_steps(const char *name, int *words, int count);

static void use(const char *name, int *words, int count)
{
    memset(words, 0, count * sizeof *words);
    take_steps(name, words, count);
    for (int i = 0; i < count; i++)
        if (words[i] != 3 * i) exit(3);
}

int main(void)
{
    static int kept[COUNT];
    int local[COUNT], *block = malloc(13 * sizeof(int));
    use("small", block, 13);
    for (int round = 1; round <= 2; round++) {
        int *grown = realloc(block, round * COUNT * sizeof(int));
        if (!grown || grown[12] != 36) exit(4);
        block = grown;
        use("heap", block, round * COUNT);
    }
    free(block);
    use("static", kept, COUNT);
    use("stack", local, COUNT);
    return 0;
}
