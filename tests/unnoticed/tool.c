/* A program for debuggers and sanitizers. With "wild" or "overrun", it ends with that mistake. */
#include <string.h>
#include <unistd.h>

#include "data.h"

static void stop_here(const uint32_t *x)
{
    printf("read %u\n", x[5]);
}

int main(int argc, char **argv)
{
    uint32_t *x = data_new(1), *y = data_new(0);
    FILE *file = tmpfile();
    REQUIRE(fwrite(x, 1, BYTES, file) == BYTES && fflush(file) == 0);
    REQUIRE(pread(fileno(file), y, BYTES, 0) == BYTES && data_is_on_device(y, 0, WORDS, 1));
    fclose(file);
    data_renew(x, 100);
    stop_here(x);
    fflush(stdout);
    data_renew(x, 2);
    REQUIRE(data_is_on_host(x, 0, WORDS, 2));
    if (argc > 1 && strcmp(argv[1], "wild") == 0)
        *(volatile int *)(intptr_t)(8 * argc) = 1; /* WILD */
    if (argc > 1 && strcmp(argv[1], "overrun") == 0)
        return (int)read(0, malloc(argc), 2 * argc); /* OVERRUN */
    data_free(x), data_free(y);
    return 0;
}
