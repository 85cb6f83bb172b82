/* A checkpoint is a sequence of little-endian 8-byte words. Two of them are checksums of all that
 * comes before: one ends the header, so that damage there is not taken for another mesh, and one
 * ends the file. The same functions walk the format in both directions. */
#include "checkpoint.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "message.h"
#include "output.h"
#include "ranks.h"
#include "rows.h"

enum { VERSION = 1, WORD_BYTES = 8 };

static const char magic[WORD_BYTES] = {'W', 'E', 'F', 'T', 'H', 'Y', 'D', 'R'};
static const field_id saved_fields[] = {FIELD_DENSITY, FIELD_ENERGY, FIELD_X_VEL, FIELD_Y_VEL};

typedef struct archive {
    const char *path;
    FILE *stream;
    bool reads;
    XXH64_state_t hash;
} archive;

typedef struct mesh {
    int64_t x_cells, y_cells;
    double xmin, xmax, ymin, ymax;
} mesh;

_Static_assert(sizeof(mesh) == 6 * WORD_BYTES && sizeof(moment) == 3 * WORD_BYTES &&
                   sizeof(totals) == 10 * WORD_BYTES,
               "these structs are saved as they are, so changing one needs a new version");

static _Noreturn void fail_as_damaged(const archive *a, const char *sign)
{
    fail_at(a->path, 0, "the checkpoint is damaged: %s; restart from another one", sign);
}

static void move_bytes(archive *a, void *bytes, size_t count)
{
    if (!a->reads) {
        if (fwrite(bytes, 1, count, a->stream) != count)
            fail("cannot write %s: %s", a->path, strerror(errno));
    } else if (fread(bytes, 1, count, a->stream) != count) {
        if (ferror(a->stream)) fail("cannot read the checkpoint %s: %s", a->path, strerror(errno));
        fail_as_damaged(a, "it ends too soon");
    }
    XXH64_update(&a->hash, bytes, count);
}

static void swap_if_big_endian(void *words, size_t bytes)
{
    for (char *at = words; at < (char *)words + bytes; at += WORD_BYTES) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = htole64(word);
        memcpy(at, &word, sizeof word);
    }
}

static void move_words(archive *a, void *words, size_t bytes)
{
    swap_if_big_endian(words, bytes);
    move_bytes(a, words, bytes);
    swap_if_big_endian(words, bytes);
}

static void move_row(void *archive, int j, double *values, int count)
{
    (void)j;
    move_words(archive, values, sizeof(double) * count);
}

static uint64_t move_checksum(archive *a)
{
    const uint64_t expected = XXH64_digest(&a->hash);
    uint64_t checksum = expected;
    move_words(a, &checksum, sizeof checksum);
    if (checksum != expected) fail_as_damaged(a, "its checksum does not match");
    return checksum;
}

static void move_header(archive *a, mesh *m, moment *clock, uint64_t *history_rows)
{
    XXH64_reset(&a->hash, 0);
    char kind[sizeof magic];
    memcpy(kind, magic, sizeof magic);
    move_bytes(a, kind, sizeof kind);
    if (memcmp(kind, magic, sizeof magic) != 0)
        fail_at(a->path, 0, "this is not a checkpoint of weft-hydro, or its start is damaged");
    uint64_t version = VERSION;
    move_words(a, &version, sizeof version);
    if (version != VERSION)
        fail_at(a->path, 0,
                "the checkpoint has format version %" PRIu64 ", but this weft-hydro reads version "
                "%d; it is damaged, or needs a newer weft-hydro",
                version, VERSION);
    move_words(a, m, sizeof *m);
    move_words(a, clock, sizeof *clock);
    move_words(a, history_rows, sizeof *history_rows);
    move_checksum(a);
}

static mesh mesh_of(const deck *d)
{
    return (mesh){d->x_cells, d->y_cells, d->xmin, d->xmax, d->ymin, d->ymax};
}

/* 0 unless it is a regular file. */
static off_t bytes_at(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
}

/* A file that we may not read is someone else's. */
static bool has_word(const char *path, off_t offset, const void *expected)
{
    char word[WORD_BYTES];
    const int file = open(path, O_RDONLY);
    if (file < 0 && errno == EACCES) return false;
    const ssize_t bytes = file < 0 ? -1 : pread(file, word, sizeof word, offset);
    if (bytes < 0) fail("cannot read %s: %s", path, strerror(errno));
    close(file);
    return bytes == sizeof word && memcmp(word, expected, sizeof word) == 0;
}

bool checkpoint_is_at(const char *path)
{
    return bytes_at(path) > 0 && has_word(path, 0, magic);
}

static bool ends_with_checksum(const char *path, off_t bytes, uint64_t checksum)
{
    return bytes >= WORD_BYTES &&
           has_word(path, bytes - WORD_BYTES, &(uint64_t){htole64(checksum)});
}

/* A file with the new one's very contents need not be kept either. */
static void keep_if_foreign(output *o, uint64_t own, uint64_t next)
{
    const off_t bytes = o->partial ? bytes_at(o->path) : 0;
    if (bytes == 0 || (own && ends_with_checksum(o->path, bytes, own))) return;
    if (ends_with_checksum(o->path, bytes, next)) return;
    char *name = output_keep_earlier(o);
    warn("%s was not this run's checkpoint, so it is kept as %s", o->path, name);
    free(name);
}

uint64_t checkpoint_write(const char *path, const simulation *s, const history *h, uint64_t own)
{
    output *o = output_create(path);
    archive a = {.path = path, .stream = o->stream};
    mesh m = mesh_of(s->deck);
    moment clock = s->clock;
    uint64_t history_rows = h->count;
    move_header(&a, &m, &clock, &history_rows);
    for (size_t k = 0; k < sizeof saved_fields / sizeof *saved_fields; k++)
        read_rows(s, saved_fields[k], move_row, &a);
    for (size_t k = 0; k < h->count; k++) move_words(&a, &h->rows[k], sizeof *h->rows);
    const uint64_t checksum = move_checksum(&a);
    keep_if_foreign(o, own, checksum);
    output_close(o);
    return checksum;
}

static char *describe(mesh m)
{
    return formatted("%" PRId64 " x %" PRId64 " cells on [%.15g, %.15g] x [%.15g, %.15g]",
                     m.x_cells, m.y_cells, m.xmin, m.xmax, m.ymin, m.ymax);
}

static void check_same_mesh(const char *path, mesh saved, const deck *d)
{
    const mesh m = mesh_of(d);
    if (saved.x_cells != m.x_cells || saved.y_cells != m.y_cells || saved.xmin != m.xmin ||
        saved.xmax != m.xmax || saved.ymin != m.ymin || saved.ymax != m.ymax)
        fail_at(path, 0, "the checkpoint has %s, but %s has %s; restart with the run's own deck",
                describe(saved), d->path, describe(m));
}

static void read_fields(simulation *s, archive *a)
{
    for (size_t k = 0; k < sizeof saved_fields / sizeof *saved_fields; k++)
        write_rows(s, saved_fields[k], move_row, a);
}

static uint64_t read_file(const char *path, simulation *s, history *h)
{
    archive a = {.path = path, .stream = fopen(path, "rb"), .reads = true};
    if (!a.stream) fail("cannot read the checkpoint %s: %s", path, strerror(errno));
    mesh saved = {0};
    uint64_t history_rows = 0;
    move_header(&a, &saved, &s->clock, &history_rows);
    check_same_mesh(path, saved, s->deck);
    if (!(s->clock.step >= 0 && s->clock.time >= 0 && s->clock.dt > 0))
        fail_as_damaged(&a, "its step, time or time step is not one that a run can reach");
    read_fields(s, &a);
    for (uint64_t k = 0; k < history_rows; k++) {
        totals row = {0};
        move_words(&a, &row, sizeof row);
        history_add(h, row);
    }
    const uint64_t checksum = move_checksum(&a);
    if (fgetc(a.stream) != EOF) fail_as_damaged(&a, "it goes on past its end");
    fclose(a.stream);
    return checksum;
}

uint64_t checkpoint_read(const char *path, simulation *s, history *h)
{
    uint64_t checksum = 0;
    if (ranks_own() == 0)
        checksum = read_file(path, s, h);
    else
        read_fields(s, NULL);
    ranks_share(&s->clock, sizeof s->clock);
    ranks_share(&h->count, sizeof h->count);
    if (ranks_own() > 0) {
        h->capacity = h->count;
        h->rows = resized(h->rows, h->count * sizeof *h->rows);
    }
    ranks_share(h->rows, h->count * sizeof *h->rows);
    return checksum;
}
