/* I/O on each kind of ordinary memory, in a program that is built with -fweft-loops. */
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data.h"

/* The path and the status lie between a kernel's arrays, in one object. */
struct state {
    uint32_t x[WORDS];
    char path[64];
    struct stat status;
    uint32_t y[WORDS];
};

static void renew(struct state *state)
{
    data_renew(state->x, 1);
    data_renew(state->y, 2);
}

static void save_and_restore(struct state *state)
{
    strcpy(state->path, "state");
    renew(state);
    FILE *file = fopen(state->path, "w+");
    REQUIRE(file && fwrite(state->x, 1, BYTES, file) == BYTES && fflush(file) == 0);
    renew(state);
    REQUIRE(stat(state->path, &state->status) == 0 && state->status.st_size == BYTES);
    REQUIRE(pread(fileno(file), state->y, BYTES, 0) == BYTES && fclose(file) == 0);
    REQUIRE(data_is_on_device(state->y, 0, WORDS, 1) && data_is_on_host(state->x, 0, WORDS, 1));
}

/* Another reader of the file sees what a kernel wrote to the mapping. */
static void write_through_a_mapping(void)
{
    uint32_t word = 0;
    const int file = memfd_create("mapped", 0);
    REQUIRE(ftruncate(file, BYTES) == 0);
    uint32_t *x = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    data_renew(x, 7);
    REQUIRE(msync(x, BYTES, MS_SYNC) == 0 && pread(file, &word, 4, BYTES / 2) == 4);
    REQUIRE(word == 7 + WORDS / 2);
}

int main(void)
{
    static struct state lasting;
    struct state local, *allocated = malloc(sizeof local);
    data_free(data_new(0));
    save_and_restore(&lasting);
    save_and_restore(&local);
    save_and_restore(allocated);
    free(allocated);
    save_and_restore(
        mmap(NULL, sizeof local, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    write_through_a_mapping();
    return 0;
}
