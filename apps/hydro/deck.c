/* What a deck's keywords mean, their defaults, and the checks that a problem makes sense. */
#include "deck.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/physics.h"
#include "keywords.h"
#include "message.h"
#include "range.h"
#include "ranks.h"
#include "spelling.h"

enum { LARGEST_DECK_BYTES = 16 << 20, MOST_CELLS_ACROSS = 100000000 };

#define SETTING(name, kind) {#name, kind, offsetof(deck, name)}
static const keyword settings[] = {
    {"state", VALUE_INTEGER, offsetof(deck_state, number)},
    SETTING(x_cells, VALUE_INTEGER),
    SETTING(y_cells, VALUE_INTEGER),
    SETTING(xmin, VALUE_REAL),
    SETTING(xmax, VALUE_REAL),
    SETTING(ymin, VALUE_REAL),
    SETTING(ymax, VALUE_REAL),
    SETTING(initial_timestep, VALUE_REAL),
    SETTING(timestep_rise, VALUE_REAL),
    SETTING(max_timestep, VALUE_REAL),
    SETTING(end_time, VALUE_REAL),
    SETTING(end_step, VALUE_INTEGER),
    SETTING(summary_frequency, VALUE_INTEGER),
    SETTING(visit_frequency, VALUE_INTEGER),
    SETTING(test_problem, VALUE_INTEGER),
    SETTING(profiler_on, VALUE_FLAG),
    /* These choose among the kernels, tiles and devices of other ports. */
    {"use_fortran_kernels", VALUE_NONE, 0},
    {"use_c_kernels", VALUE_NONE, 0},
    {"use_oa_kernels", VALUE_NONE, 0},
    {"use_cuda_kernels", VALUE_NONE, 0},
    {"use_opencl_kernels", VALUE_NONE, 0},
    {"use_vector_loops", VALUE_NONE, 0},
    {"opencl_usefirst", VALUE_NONE, 0},
    {"tiles_per_chunk", VALUE_IGNORED_INTEGER, 0},
    {"tiles_per_problem", VALUE_IGNORED_INTEGER, 0},
    {"tiles_per_task", VALUE_IGNORED_INTEGER, 0},
    {"cuda_device", VALUE_IGNORED_INTEGER, 0},
    {"opencl_device", VALUE_IGNORED_INTEGER, 0},
    {"opencl_vendor", VALUE_IGNORED_WORD, 0},
    {"opencl_type", VALUE_IGNORED_WORD, 0},
    {"ratio", VALUE_IGNORED_REALS, 0}, /* each rank's share of the mesh */
    {0}};

#define ATTRIBUTE(name) {#name, VALUE_REAL, offsetof(region, name)}
static const keyword attributes[] = {
    ATTRIBUTE(density),
    ATTRIBUTE(energy),
    ATTRIBUTE(xvel),
    ATTRIBUTE(yvel),
    ATTRIBUTE(xmin),
    ATTRIBUTE(xmax),
    ATTRIBUTE(ymin),
    ATTRIBUTE(ymax),
    ATTRIBUTE(radius),
    {"geometry", VALUE_GEOMETRY, offsetof(region, shape)},
    {"background", VALUE_NONE, 0}, /* a label in one of CloverLeaf's own decks */
    {0}};

enum {
    SETTINGS = sizeof settings / sizeof *settings,
    ATTRIBUTES = sizeof attributes / sizeof *attributes
};

static void read_file(deck *d)
{
    FILE *file = fopen(d->path, "rb");
    if (!file)
        fail("cannot read the deck %s: %s; name one, as in weft-hydro DECK", d->path,
             strerror(errno));
    for (size_t room = 4096; d->text_bytes <= LARGEST_DECK_BYTES; room *= 2) {
        d->text = resized(d->text, room);
        d->text_bytes += fread(d->text + d->text_bytes, 1, room - d->text_bytes, file);
        if (d->text_bytes < room) break;
    }
    if (ferror(file)) fail("cannot read the deck %s: %s", d->path, strerror(errno));
    fclose(file);
    if (d->text_bytes > LARGEST_DECK_BYTES)
        fail_at(d->path, 0, "a deck may have at most %d bytes; is this one?", LARGEST_DECK_BYTES);
    d->text = resized(d->text, d->text_bytes);
}

static void read_text(deck *d)
{
    if (ranks_own() == 0) read_file(d);
    ranks_share(&d->text_bytes, sizeof d->text_bytes);
    if (ranks_own() > 0) d->text = resized(NULL, d->text_bytes);
    ranks_share(d->text, d->text_bytes);
}

static void check_magnitude(const char *path, const int lines[ATTRIBUTES], const char *name,
                            double value)
{
    if (value != 0 && (fabs(value) < LEAST_MAGNITUDE || fabs(value) > GREATEST_MAGNITUDE))
        fail_at(path, lines[keyword_index(attributes, name)],
                "%s=%g is outside the solver's range of magnitudes, %g to %g; use other units",
                name, value, LEAST_MAGNITUDE, GREATEST_MAGNITUDE);
}

/* `lines` says where each attribute was given, or holds 0. */
static void check_gas(const char *path, const deck_state *s, const int lines[ATTRIBUTES])
{
    const int density_line = lines[keyword_index(attributes, "density")];
    if (s->region.density <= 0)
        fail_at(path, density_line ? density_line : s->line,
                "state %" PRId64 " needs a density above 0, but has %g", s->number,
                s->region.density);
    if (s->region.energy < 0)
        fail_at(path, lines[keyword_index(attributes, "energy")],
                "state %" PRId64 " needs an energy of 0 or more, but has %g", s->number,
                s->region.energy);
    check_magnitude(path, lines, "density", s->region.density);
    check_magnitude(path, lines, "energy", s->region.energy);
    check_magnitude(path, lines, "xvel", s->region.xvel);
    check_magnitude(path, lines, "yvel", s->region.yvel);
}

static void check_order(const char *path, int line, const char *high_name, double high,
                        const char *low_name, double low)
{
    if (high < low)
        fail_at(path, line, "%s, %g, is less than %s, %g", high_name, high, low_name, low);
}

static void check_geometry(const char *path, const deck_state *s, const int lines[ATTRIBUTES])
{
    static const char *const needed[][5] = {[SHAPE_EVERYWHERE] = {"geometry"},
                                            [SHAPE_RECTANGLE] = {"xmin", "xmax", "ymin", "ymax"},
                                            [SHAPE_CIRCLE] = {"xmin", "ymin", "radius"},
                                            [SHAPE_POINT] = {"xmin", "ymin"}};
    const region r = s->region;
    for (const char *const *name = needed[r.shape]; *name; name++)
        if (!lines[keyword_index(attributes, *name)])
            fail_at(path, s->line,
                    "state %" PRId64 " has no %s; give it on this line, or on one that a "
                    "backslash joins to it",
                    s->number, *name);
    if (r.shape == SHAPE_RECTANGLE) {
        check_order(path, lines[keyword_index(attributes, "xmax")], "xmax", r.xmax, "xmin", r.xmin);
        check_order(path, lines[keyword_index(attributes, "ymax")], "ymax", r.ymax, "ymin", r.ymin);
    }
    if (r.shape == SHAPE_CIRCLE && r.radius < 0)
        fail_at(path, lines[keyword_index(attributes, "radius")],
                "radius must be 0 or more, but is %g", r.radius);
}

/* CloverLeaf has no # comments: it skips the words that it does not know there, and obeys the rest.
 * Two of the ports' keywords are plain words to it. */
static void check_comment(const word_reader *r, const word *w, const keyword *table)
{
    if (keyword_index(table, w->text) >= 0 && strcmp(w->text, "ratio") != 0 &&
        strcmp(w->text, "background") != 0)
        fail_at(r->path, w->line,
                "the keyword %s follows #, and CloverLeaf would obey it; begin a comment with !",
                w->text);
}

/* Takes a word, where the table's keywords are due. Returns its index, or -1 if it means nothing.
 */
static int read_keyword(word_reader *r, const keyword *table)
{
    const word *w = &r->list.words[r->next++];
    if (w->after_hash) {
        check_comment(r, w, table);
        return -1;
    }
    if (!isascii(w->text[0])) {
        warn_at(r->path, w->line, "\"%.12s\" is not ASCII, and counts as a blank", w->text);
        return -1;
    }
    const int k = keyword_index(table, w->text);
    if (k >= 0) return k;
    const keyword *other = table == settings ? attributes : settings;
    if (keyword_index(other, w->text) >= 0)
        fail_at(r->path, w->line,
                table == settings
                    ? "%s belongs on a state's line; continue a state with a backslash"
                    : "%s does not belong on a state's line; give it a line of its own",
                w->text);
    const char *here = nearest_keyword(table, w->text), *there = nearest_keyword(other, w->text);
    refuse_word(r, edits_between(w->text, there) < edits_between(w->text, here) ? there : here);
}

/* A state claims the rest of its line. */
static deck_state read_state(word_reader *r)
{
    deck_state s = {0};
    int lines[ATTRIBUTES] = {0};
    s.line = read_value(r, &settings[0], &s);
    while (line_goes_on(r)) {
        const int k = read_keyword(r, attributes);
        if (k >= 0) lines[k] = read_value(r, &attributes[k], &s.region);
    }
    if (s.number < 1)
        fail_at(r->path, s.line, "states are numbered from 1, not %" PRId64, s.number);
    check_gas(r->path, &s, lines);
    if (s.number == 1)
        s.region.shape = SHAPE_EVERYWHERE;
    else
        check_geometry(r->path, &s, lines);
    return s;
}

/* A keyword that lacks its word would swallow the next keyword. */
static void check_word_follows(const word_reader *r, const keyword *k)
{
    if (k->kind != VALUE_IGNORED_WORD || r->next == r->list.count) return;
    const word *value = &r->list.words[r->next];
    if (keyword_index(settings, value->text) >= 0)
        fail_at(r->path, value[-1].line, "%s needs a word after it, not the keyword %s", k->name,
                value->text);
}

static void read_settings(word_reader *r, deck *d, int lines[SETTINGS])
{
    while (r->next < r->list.count) {
        const int k = read_keyword(r, settings);
        if (k == 0) {
            d->states = resized(d->states, (d->state_count + 1) * sizeof *d->states);
            d->states[d->state_count++] = read_state(r);
        } else if (k > 0) {
            check_word_follows(r, &settings[k]);
            lines[k] = read_value(r, &settings[k], d);
        }
    }
}

static int by_number_then_line(const void *a, const void *b)
{
    const deck_state *s = a, *t = b;
    return s->number != t->number ? (s->number > t->number ? 1 : -1) : s->line - t->line;
}

static void order_states(deck *d, int block_line)
{
    if (d->state_count == 0)
        fail_at(d->path, block_line,
                "the deck has no state; add a line such as \"state 1 density=1.0 energy=1.0\"");
    qsort(d->states, d->state_count, sizeof *d->states, by_number_then_line);
    for (size_t k = 0; k < d->state_count; k++) {
        const deck_state *s = &d->states[k];
        if (s->number == (int64_t)k)
            fail_at(d->path, s->line, "state %zu is already defined on line %d", k, s[-1].line);
        if (s->number != (int64_t)k + 1)
            fail_at(d->path, s->line,
                    "there is a state %" PRId64
                    " but no state %zu; number them from 1 without gaps",
                    s->number, k + 1);
    }
}

static int line_of(const int lines[SETTINGS], const char *name)
{
    return lines[keyword_index(settings, name)];
}

/* Returns the side of a cell. */
static double check_axis(const deck *d, const int lines[SETTINGS], const char *const names[3],
                         int64_t cells, double low, double high)
{
    if (cells < 1 || cells > MOST_CELLS_ACROSS)
        fail_at(d->path, line_of(lines, names[0]), "%s must be from 1 to %d, but is %" PRId64,
                names[0], MOST_CELLS_ACROSS, cells);
    const int high_line = line_of(lines, names[2]);
    const int line = high_line ? high_line : line_of(lines, names[1]);
    if (high <= low)
        fail_at(d->path, line, "%s, %g, must be greater than %s, %g", names[2], high, names[1],
                low);
    const double side = (high - low) / (double)cells;
    if (side < NARROWEST_CELL || side > WIDEST_CELL)
        fail_at(d->path, line,
                "cells between %s=%g and %s=%g have a size of %g, outside the solver's range, %g "
                "to %g; use other units",
                names[1], low, names[2], high, side, NARROWEST_CELL, WIDEST_CELL);
    if (fmax(-low, high) > MOST_CELLS_FROM_ORIGIN * side)
        fail_at(d->path, line,
                "cells of size %g between %s=%.17g and %s=%.17g are too small for a double to "
                "place; move the domain nearer to 0",
                side, names[1], low, names[2], high);
    return side;
}

/* Gas that is brought to rest turns its motion into pressure. */
static void check_gradient(const deck *d, const deck_state *s, double side)
{
    const region r = s->region;
    const double pressure =
        pressure_of(r.density, r.energy) + r.density * (r.xvel * r.xvel + r.yvel * r.yvel);
    if (pressure > STEEPEST_GRADIENT * side)
        fail_at(d->path, s->line,
                "the density, energy, xvel and yvel of state %" PRId64
                " give pressures of %g across cells of %g, "
                "but the solver's range of gradients ends at %g; use other units",
                s->number, pressure, side, STEEPEST_GRADIENT);
}

static void check_positive(const deck *d, const int lines[SETTINGS], const char *name, double value)
{
    if (value <= 0)
        fail_at(d->path, line_of(lines, name), "%s must be above 0, but is %g", name, value);
}

static void check_settings(const deck *d, const int lines[SETTINGS])
{
    const double width = check_axis(d, lines, (const char *[]){"x_cells", "xmin", "xmax"},
                                    d->x_cells, d->xmin, d->xmax);
    const double height = check_axis(d, lines, (const char *[]){"y_cells", "ymin", "ymax"},
                                     d->y_cells, d->ymin, d->ymax);
    for (size_t k = 0; k < d->state_count; k++)
        check_gradient(d, &d->states[k], fmin(width, height));
    check_positive(d, lines, "initial_timestep", d->initial_timestep);
    check_positive(d, lines, "timestep_rise", d->timestep_rise);
    check_positive(d, lines, "max_timestep", d->max_timestep);
    if (d->max_timestep < SHORTEST_STEP)
        fail_at(d->path, line_of(lines, "max_timestep"),
                "max_timestep=%g is below the solver's shortest step, %g", d->max_timestep,
                SHORTEST_STEP);
    const int first_line = line_of(lines, "initial_timestep");
    if (d->initial_timestep * d->timestep_rise < SHORTEST_STEP)
        fail_at(
            d->path, first_line ? first_line : line_of(lines, "timestep_rise"),
            "initial_timestep=%g times timestep_rise=%g is below the solver's shortest step, %g",
            d->initial_timestep, d->timestep_rise, SHORTEST_STEP);
}

deck deck_read(const char *path)
{
    deck d = {.path = path,
              .x_cells = 10,
              .y_cells = 10,
              .xmax = 100,
              .ymax = 100,
              .initial_timestep = 0.1,
              .timestep_rise = 1.5,
              .max_timestep = 1,
              .end_time = 10,
              .end_step = 640000,
              .summary_frequency = 10};
    read_text(&d);
    word_reader r = {.path = path, .list = words_of(path, d.text, d.text_bytes)};
    int lines[SETTINGS] = {0};
    read_settings(&r, &d, lines);
    order_states(&d, r.list.block_line);
    check_settings(&d, lines);
    d.summary_frequency = imaxabs(d.summary_frequency); /* CloverLeaf ignores these signs */
    d.visit_frequency = imaxabs(d.visit_frequency);
    words_free(&r.list);
    return d;
}

void deck_free(deck *d)
{
    free(d->text);
    free(d->states);
}
