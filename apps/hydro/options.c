/* Reads the options, in any order, and refuses those that would overwrite one file with another. */
#include "options.h"

#include <getopt.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "checkpoint.h"
#include "kernels/tiling.h"
#include "message.h"
#include "output.h"
#include "ranks.h"
#include "spelling.h"

#define FIELD_LIST "density, energy, pressure, viscosity, x_vel, y_vel or speed"

enum { NARROWEST_TILE = 16, TALLEST_TILE = 1000000 };

static const char usage[] =
    "Usage: weft-hydro [DECK] [options]\n"
    "Runs a CloverLeaf deck (by default clover.in) and writes clover.out.\n"
    "Under mpirun or srun, the ranks share the mesh and give the same results.\n"
    "\n"
    "  --device SELECTOR     where to run, such as cuda, opencl:1 or cpu\n"
    "                        (default: $WEFT_DEVICE, else the best device here)\n"
    "  --out FILE            write the report here, not to clover.out\n"
    "  --totals FILE         write each summary's totals as a table, in full precision\n"
    "  --png FIELD           draw the field at the last step; may be repeated. One of\n"
    "                        " FIELD_LIST "\n"
    "  --png-every N         also draw at the start and every N steps\n"
    "  --checkpoint FILE     save the run here when it ends, and use this file\n"
    "                        in place of clover.chk, which SIGTERM always writes;\n"
    "                        another run's file is first renamed to FILE.1, FILE.2...\n"
    "  --checkpoint-every N  also save it every N steps\n"
    "  --restart FILE        go on from a checkpoint of the same mesh\n"
    "  --tile WIDTHxHEIGHT   the shape of a tile, which changes only the speed\n"
    "  --help, --version\n";

static const struct option long_options[] = {{"device", required_argument, NULL, 'd'},
                                             {"out", required_argument, NULL, 'o'},
                                             {"totals", required_argument, NULL, 't'},
                                             {"png", required_argument, NULL, 'p'},
                                             {"png-every", required_argument, NULL, 'P'},
                                             {"checkpoint", required_argument, NULL, 'c'},
                                             {"checkpoint-every", required_argument, NULL, 'C'},
                                             {"restart", required_argument, NULL, 'r'},
                                             {"tile", required_argument, NULL, 'T'},
                                             {"help", no_argument, NULL, 'h'},
                                             {"version", no_argument, NULL, 'v'},
                                             {0}};

static int64_t interval_of(const char *option, const char *text)
{
    int64_t steps;
    if (!spells_integer(text, &steps) || steps < 1)
        fail("%s needs a number of steps, 1 or more, not \"%s\"", option, text);
    return steps;
}

static field_id field_of(const char *name)
{
    for (field_id field = 0; field < FIELD_COUNT; field++)
        if (strcmp(name, field_names[field]) == 0) return field;
    fail("--png needs one of " FIELD_LIST ", not \"%s\"", name);
}

static tile_shape tile_of(const char *text)
{
    char *end;
    const long width = strtol(text, &end, 10);
    const long height = *end == 'x' ? strtol(end + 1, &end, 10) : 0;
    if (*end || width < NARROWEST_TILE || width > TILE_WIDEST || height < 1 ||
        height > TALLEST_TILE)
        fail("--tile needs a shape such as 128x64, from %dx1 to %dx%d, not \"%s\"", NARROWEST_TILE,
             TILE_WIDEST, TALLEST_TILE, text);
    return (tile_shape){(int)width, (int)height};
}

static void set_deck(options *o, const char *path)
{
    if (o->deck) fail("there are two decks, %s and %s; give one", o->deck, path);
    o->deck = path;
}

static _Noreturn void leave_content(void)
{
    ranks_finish();
    exit(EXIT_SUCCESS);
}

static void set_option(options *o, int letter, const char *value)
{
    switch (letter) {
    case 1: set_deck(o, value); break;
    case 'd': o->device = value; break;
    case 'o': o->out = value; break;
    case 't': o->totals = value; break;
    case 'p': o->draws = o->pictures[field_of(value)] = true; break;
    case 'P': o->picture_every = interval_of("--png-every", value); break;
    case 'c': o->checkpoint = value; break;
    case 'C': o->checkpoint_every = interval_of("--checkpoint-every", value); break;
    case 'r': o->restart = value; break;
    case 'T': o->tile = tile_of(value); break;
    case 'h': fputs(usage, stdout); leave_content();
    case 'v': printf("weft-hydro %s\n", weft_version()); leave_content();
    default: fail("see weft-hydro --help"); /* getopt has said what is wrong */
    }
}

/* A name that is the same for all the paths to a file, which need not exist yet. NULL for what
 * cannot be overwritten, such as a terminal. */
static char *identity_of(const char *path)
{
    struct stat file;
    if (!path) return NULL;
    if (stat(path, &file) == 0) return S_ISREG(file.st_mode) ? realpath(path, NULL) : NULL;
    char *folder_copy = output_target(path), *name_copy = output_target(path);
    char *folder = realpath(dirname(folder_copy), NULL);
    char *identity = folder ? formatted("%s/%s", folder, basename(name_copy)) : NULL;
    free(folder);
    free(folder_copy);
    free(name_copy);
    return identity;
}

/* A run may replace the checkpoint that it started from, but no other two files may be one. */
static void refuse_shared_files(const options *o)
{
    enum { CHECKPOINT = 3, RESTART, FILES };
    const char *const roles[FILES] = {"the deck", "--out", "--totals", "--checkpoint", "--restart"};
    const char *const paths[FILES] = {o->deck, o->out, o->totals, o->checkpoint, o->restart};
    char *identities[FILES];
    for (int k = 0; k < FILES; k++) identities[k] = identity_of(paths[k]);
    for (int a = 0; a < CHECKPOINT; a++)
        for (int b = a + 1; b < FILES; b++)
            if (identities[a] && identities[b] && strcmp(identities[a], identities[b]) == 0)
                fail("%s and %s are the same file, %s; name another", roles[a], roles[b], paths[b]);
    for (int k = 0; k < FILES; k++) free(identities[k]);
}

static void refuse_checkpoint_as(const char *option, const char *path)
{
    if (path && ranks_own() == 0 && checkpoint_is_at(path))
        fail("%s would overwrite the checkpoint %s; name another file", option, path);
}

/* A launcher can give each rank its own command. Ranks that disagreed on when fields are saved or
 * drawn would wait for each other for ever. */
static void refuse_other_schedules(const options *o)
{
    enum { WORDS = FIELD_COUNT + 4 };
    int64_t own[WORDS] = {o->restart != NULL, o->checkpoint_at_end, o->checkpoint_every,
                          o->picture_every};
    for (field_id field = 0; field < FIELD_COUNT; field++)
        own[WORDS - 1 - field] = o->pictures[field];
    int64_t first[WORDS];
    memcpy(first, own, sizeof own);
    ranks_share(first, sizeof first);
    if (memcmp(first, own, sizeof own) != 0)
        fail("the options for restarts, checkpoints or pictures differ from rank 0's; give all "
             "ranks the same");
}

options options_read(int argc, char **argv)
{
    options o = {.out = "clover.out"};
    opterr = ranks_own() == 0;
    for (int letter, index = 0;
         (letter = getopt_long(argc, argv, "-h", long_options, &index)) != -1;) {
        if (letter != 1 && optarg && !*optarg) fail("--%s needs a value", long_options[index].name);
        set_option(&o, letter, optarg);
    }
    while (optind < argc) set_deck(&o, argv[optind++]);
    if (!o.deck) o.deck = "clover.in";
    o.checkpoint_at_end = o.checkpoint != NULL;
    if (!o.checkpoint) o.checkpoint = "clover.chk";
    if (o.picture_every && !o.draws) fail("--png-every needs a field to draw; add --png density");
    refuse_shared_files(&o);
    refuse_checkpoint_as("--out", o.out);
    refuse_checkpoint_as("--totals", o.totals);
    refuse_other_schedules(&o);
    return o;
}
