/* Values, and words that are no keyword. CloverLeaf skips in silence what it does not know, and so
 * runs another problem than the deck's author wrote. Here that is an error. */
#include "keywords.h"

#include <ctype.h>
#include <string.h>

#include "kernels/region.h"
#include "message.h"
#include "spelling.h"

/* CloverLeaf reads only this much of a number. */
enum { REFERENCE_INTEGER_BYTES = 7, REFERENCE_REAL_BYTES = 27 };

int keyword_index(const keyword *table, const char *name)
{
    for (int k = 0; table[k].name; k++)
        if (strcmp(table[k].name, name) == 0) return k;
    return -1;
}

bool line_goes_on(const word_reader *r)
{
    const word *words = r->list.words;
    return r->next < r->list.count && words[r->next].statement == words[r->next - 1].statement;
}

/* "2,5" and "1 000" are each two words to CloverLeaf, which reads the first alone. */
static void refuse_split_number(const word_reader *r, const keyword *k, const word *value)
{
    if (!line_goes_on(r)) return;
    const word *rest = value + 1;
    const bool digits = isdigit((unsigned char)rest->text[0]);
    if (digits && (rest->after_comma || strspn(rest->text, "0123456789") == 3))
        fail_at(r->path, value->line,
                "%s is given as \"%s%c%s\"; write one number, with a decimal point and no "
                "separators",
                k->name, value->text, rest->after_comma ? ',' : ' ', rest->text);
}

static void read_number(const word_reader *r, const keyword *k, const word *value, void *member)
{
    const bool whole = k->kind == VALUE_INTEGER || k->kind == VALUE_IGNORED_INTEGER;
    if (!isascii(value->text[0]))
        fail_at(r->path, value->line,
                "the value of %s begins with \"%.12s\", which is not ASCII; retype it", k->name,
                value->text);
    if (whole ? !spells_integer(value->text, member) : !spells_real(value->text, member))
        fail_at(r->path, value->line, "%s needs %s, not \"%.40s\"", k->name,
                whole ? "a whole number such as 10" : "a finite number such as 2.5 or 1.0e-3",
                value->text);
    refuse_split_number(r, k, value);
    const int limit = whole ? REFERENCE_INTEGER_BYTES : REFERENCE_REAL_BYTES;
    if (strlen(value->text) > (size_t)limit)
        warn_at(r->path, value->line,
                "all of %.40s is read, but CloverLeaf would read only its first %d characters",
                value->text, limit);
}

const char *nearest_keyword(const keyword *table, const char *text)
{
    const keyword *nearest = table;
    for (const keyword *k = table; k->name; k++)
        if (edits_between(text, k->name) < edits_between(text, nearest->name)) nearest = k;
    return nearest->name;
}

void refuse_word(const word_reader *r, const char *nearest)
{
    static const keyword of_3d_decks[] = {{.name = "z_cells"},
                                          {.name = "zmin"},
                                          {.name = "zmax"},
                                          {.name = "zvel"},
                                          {.name = "cuboid"},
                                          {.name = "sphere"},
                                          {.name = "1d_tile_decomposition"},
                                          {.name = "2d_tile_decomposition"},
                                          {.name = "3d_tile_decomposition"},
                                          {0}};
    const word *w = &r->list.words[r->next - 1];
    if (keyword_index(of_3d_decks, w->text) >= 0)
        fail_at(r->path, w->line,
                "%s belongs to a 3D deck, but weft-hydro solves in two dimensions; the nearest "
                "keyword is %s",
                w->text, nearest);
    double number;
    if (!spells_real(w->text, &number))
        fail_at(r->path, w->line,
                "unknown word \"%.40s\"; the nearest keyword is %s, and a comment begins with !",
                w->text, nearest);
    if (!r->last) fail_at(r->path, w->line, "the number %.40s follows no keyword", w->text);
    fail_at(r->path, w->line,
            "the number %.40s is not the value of any keyword; the one before it is %s", w->text,
            r->last->name);
}

static void read_geometry(const word_reader *r, const word *value, int *shape)
{
    static const keyword shapes[] = {
        {.name = "rectangle"}, {.name = "circle"}, {.name = "point"}, {0}};
    const int index = keyword_index(shapes, value->text);
    double number;
    if (spells_real(value->text, &number))
        fail_at(r->path, value->line, "geometry needs rectangle, circle or point after it");
    if (index < 0) refuse_word(r, nearest_keyword(shapes, value->text));
    *shape = SHAPE_RECTANGLE + index;
}

/* Takes the next word if it is a number on the same line. */
static bool takes_number(word_reader *r, double *number)
{
    if (!line_goes_on(r) || !spells_real(r->list.words[r->next].text, number)) return false;
    r->next++;
    return true;
}

int read_value(word_reader *r, const keyword *k, void *target)
{
    void *member = (char *)target + k->offset;
    const int line = r->list.words[r->next - 1].line;
    double number;
    r->last = k;
    if (k->kind == VALUE_FLAG) *(bool *)member = !takes_number(r, &number) || number != 0;
    if (k->kind == VALUE_FLAG || k->kind == VALUE_NONE) return line;

    const word zero = {.text = "0", .line = line};
    const bool missing = r->next == r->list.count;
    if (missing) warn_at(r->path, line, "the deck ends before the value of %s; it is 0", k->name);
    const word *value = missing ? &zero : &r->list.words[r->next++];
    switch (k->kind) {
    case VALUE_GEOMETRY: read_geometry(r, value, member); break;
    case VALUE_IGNORED_INTEGER: read_number(r, k, value, &(int64_t){0}); break;
    case VALUE_IGNORED_REALS:
        if (!spells_real(value->text, &number))
            fail_at(r->path, value->line, "%s needs numbers, not \"%.40s\"", k->name, value->text);
        while (takes_number(r, &number)) continue;
        break;
    case VALUE_IGNORED_WORD: break;
    default: read_number(r, k, value, member);
    }
    return value->line;
}
