/* Splits each `#pragma omp` and `#pragma acc` line into a name and clauses. The user's compiler has
 * judged the syntax, so this only has to be right for what is well formed. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/c/lower.h"
#include "frontend/directives/directives.h"

/* ---- Words and expressions ---- */

static const char *past_blanks(const char *at)
{
    return at + strspn(at, " \t\r");
}

static const char *past_word(const char *at)
{
    while (isalnum((unsigned char)*at) || *at == '_' || *at == '$' || *at == '\\' || *at & 0x80)
        at++;
    return at;
}

const char *text_trimmed(arena *memory, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start)) start++;
    while (end > start && isspace((unsigned char)end[-1])) end--;
    return arena_format(memory, "%.*s", (int)(end - start), start);
}

unsigned next_token(const char *text, unsigned offset)
{
    const char *at = text + offset;
    while (*(at += strspn(at, " \t\r\n\f\v")) == '#') at = strchrnul(at, '\n');
    return (unsigned)(at - text);
}

bool text_is_word(const char *text)
{
    return *text && !*past_word(text);
}

bool text_has_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = text; length && (at = strstr(at, word)); at += length)
        if (past_word(at) == at + length && (at == text || past_word(at - 1) == at - 1))
            return true;
    return false;
}

bool text_has_effects(const char *expression)
{
    for (const char *at = expression; *at; at++) {
        const char *end = past_word(at);
        if (end > at && *past_blanks(end) == '(' && !starts_with(at, "sizeof") &&
            !starts_with(at, "omp_get_") && !starts_with(at, "acc_get_"))
            return true;
        if (starts_with(at, "++") || starts_with(at, "--") || starts_with(at, "<<=") ||
            starts_with(at, ">>=") || (*at == '=' && at[1] != '='))
            return true;
        if (end > at)
            at = end - 1;
        else if (strchr("=!<>", *at) && at[1] == '=')
            at++;
    }
    return false;
}

/* Within an int, C's types do not matter. */
static bool read_sum(const char **at, int64_t *sum);

static bool read_factor(const char **at, int64_t *factor)
{
    *at = past_blanks(*at);
    if (**at == '(') {
        ++*at;
        if (!read_sum(at, factor) || **at != ')') return false;
        *at = past_blanks(*at + 1);
        return true;
    }
    if (!isdigit((unsigned char)**at)) return false;
    char *end;
    *factor = strtoll(*at, &end, 0);
    *at = past_blanks(end + strspn(end, "uUlL"));
    return *factor <= INT32_MAX;
}

static bool read_product(const char **at, int64_t *product)
{
    if (!read_factor(at, product)) return false;
    while (**at == '*' || **at == '/') {
        const bool divides = *(*at)++ == '/';
        int64_t factor;
        if (!read_factor(at, &factor) || (divides && !factor)) return false;
        *product = divides ? *product / factor : *product * factor;
        if (*product > INT32_MAX) return false;
    }
    return true;
}

static bool read_sum(const char **at, int64_t *sum)
{
    if (!read_product(at, sum)) return false;
    while (**at == '+' || **at == '-') {
        const bool subtracts = *(*at)++ == '-';
        int64_t term;
        if (!read_product(at, &term)) return false;
        *sum += subtracts ? -term : term;
        if (*sum < 0 || *sum > INT32_MAX) return false;
    }
    return true;
}

bool text_as_integer(const char *expression, int64_t *number)
{
    return read_sum(&expression, number) && !*expression;
}

/* ---- Clauses ---- */

static const char list_clauses[] =
    "private firstprivate lastprivate shared reduction in_reduction task_reduction linear aligned "
    "nontemporal copyin copyprivate map to from link enter is_device_ptr has_device_addr "
    "use_device_ptr use_device_addr use_device copy copyout create no_create present deviceptr "
    "attach detach delete device_resident host pcopy pcopyin pcopyout pcreate present_or_copy "
    "present_or_copyin present_or_copyout present_or_create depend allocate";
static const char value_clauses[] =
    "if num_threads num_teams thread_limit device num_gangs num_workers vector_length async";

static void read_items(arena *memory, clause *c, const char *at)
{
    while (*(at = past_blanks(at)) && *at != ':') {
        const char *end = printed_scan(at, ",:"), *name_end = past_word(at);
        LIST_PUSH(
            memory, c->items,
            (list_item){text_trimmed(memory, at, name_end), text_trimmed(memory, name_end, end)});
        if (*end != ',') break;
        at = end + 1;
    }
}

static void read_argument(arena *memory, clause *c)
{
    const bool is_schedule = is_one_of(c->name, "schedule dist_schedule");
    const char *text = c->argument, *rest = printed_scan(text, "?:");
    rest = *rest == ':' && !is_one_of(c->name, "linear aligned") ? rest + 1 : text;
    if (is_schedule) {
        rest = printed_scan(rest, ",");
        if (!*rest++) return;
    }
    c->modifier = text_trimmed(memory, text, rest);
    if (is_schedule || is_one_of(c->name, value_clauses))
        c->expression = past_blanks(rest);
    else if (!*c->name || is_one_of(c->name, list_clauses))
        read_items(memory, c, rest);
}

static void read_clauses(arena *memory, directive *d, const char *at)
{
    while (*(at += strspn(at, " \t\r,"))) {
        const char *end = past_word(at);
        clause c = {.name = text_trimmed(memory, at, end), .modifier = ""};
        at = past_blanks(end);
        if (*at == '(') {
            end = printed_scan(at + 1, "");
            c.argument = text_trimmed(memory, at + 1, end);
            read_argument(memory, &c);
            at = end + (*end != 0);
        } else if (!*c.name) {
            return;
        }
        /* OpenACC's clauses after this one are for other devices than the host. */
        if (is_one_of(c.name, "device_type dtype") && starts_with(d->name, "acc") && c.argument &&
            !strchr(c.argument, '*') && !text_has_word(c.argument, "host"))
            return;
        LIST_PUSH(memory, d->clauses, c);
    }
}

const clause *clause_of(const directive *d, const char *name)
{
    FOR_EACH(c, d->clauses)
        if (!strcmp(c->name, name)) return c;
    return NULL;
}

bool clauses_have_effects(const directive *d)
{
    FOR_EACH(c, d->clauses)
        if (c->expression && text_has_effects(c->expression)) return true;
    return false;
}

bool lists_variable(const directive *d, const char *clauses, const char *name)
{
    FOR_EACH(c, d->clauses)
        FOR_EACH(item, c->items)
            if (!strcmp(item->name, name) && !*item->rest &&
                (!clauses || is_one_of(c->name, clauses)))
                return true;
    return false;
}

const clause *reduction_of(const directive *d, const char *name, const list_item **found)
{
    FOR_EACH(c, d->clauses)
        FOR_EACH(item, c->items) {
            if (strcmp(item->name, name) != 0 || strcmp(c->name, "reduction") != 0) continue;
            if (found) *found = item;
            return c;
        }
    return NULL;
}

/* ---- Names ---- */

typedef struct {
    const char *words;
    unsigned leaves;
} name_row;

/* Of two that start alike, the longer comes first. */
static const name_row whole_names[] = {{"omp target data", ANY_DATA},
                                       {"omp target enter data", ANY_STANDALONE},
                                       {"omp target exit data", ANY_STANDALONE},
                                       {"omp target update", ANY_STANDALONE},
                                       {"omp atomic", ANY_ATOMIC},
                                       {"omp critical", OMP_CRITICAL},
                                       {"omp ordered", ANY_OTHER},
                                       {"omp section", ANY_OTHER},
                                       {"omp taskgroup", ANY_OTHER},
                                       {"omp scope", ANY_OTHER},
                                       {"omp threadprivate", ANY_DECLARATIVE},
                                       {"omp declare target", ANY_DECLARATIVE},
                                       {"omp declare reduction", ANY_DECLARATIVE},
                                       {"omp declare simd", ANY_DECLARATIVE},
                                       {"omp declare variant", ANY_DECLARATIVE},
                                       {"omp begin declare target", ANY_DECLARATIVE},
                                       {"omp end declare target", ANY_DECLARATIVE},
                                       {"omp unroll", ANY_DECLARATIVE},
                                       {"omp nothing", ANY_DECLARATIVE},
                                       {"acc data", ANY_DATA},
                                       {"acc host_data", ANY_DATA},
                                       {"acc enter data", ANY_STANDALONE},
                                       {"acc exit data", ANY_STANDALONE},
                                       {"acc atomic", ANY_ATOMIC},
                                       {"acc routine", ANY_DECLARATIVE},
                                       {"acc declare", ANY_DECLARATIVE},
                                       {"acc cache", ANY_DECLARATIVE}};

static const name_row leaf_names[] = {{"omp target", OMP_TARGET},
                                      {"omp teams", OMP_TEAMS},
                                      {"omp distribute", OMP_DISTRIBUTE},
                                      {"omp parallel", OMP_PARALLEL},
                                      {"omp for", OMP_FOR},
                                      {"omp loop", OMP_LOOP},
                                      {"omp simd", OMP_SIMD},
                                      {"omp single", OMP_ONCE},
                                      {"omp master", OMP_ONCE},
                                      {"omp masked", OMP_ONCE},
                                      {"omp task", OMP_TASK},
                                      {"omp taskloop", OMP_TASK},
                                      {"omp sections", OMP_SECTIONS},
                                      {"acc parallel", ACC_PARALLEL},
                                      {"acc kernels", ACC_KERNELS},
                                      {"acc serial", ACC_SERIAL},
                                      {"acc loop", ACC_LOOP}};

/* What follows the words, or NULL if the text does not start with them. */
static const char *after_words(const char *at, const char *wanted)
{
    while (*(wanted = past_blanks(wanted))) {
        at = past_blanks(at);
        const size_t length = strcspn(wanted, " ");
        if (past_word(at) != at + length || strncmp(at, wanted, length) != 0) return NULL;
        at += length;
        wanted += length;
    }
    return at;
}

static const char *read_leaf(arena *memory, directive *d, const char *at)
{
    enum { MODEL = sizeof "omp" };
    for (size_t k = 0; k < sizeof leaf_names / sizeof *leaf_names; k++) {
        const name_row *row = &leaf_names[k];
        const char *rest = after_words(at, row->words + MODEL);
        if (!rest || strncmp(row->words, d->name, MODEL - 1) != 0) continue;
        d->leaves |= row->leaves;
        d->name = arena_format(memory, "%s %s", d->name, row->words + MODEL);
        return rest;
    }
    return NULL;
}

/* Returns where the clauses start. One that is not known counts as a statement of its own. */
static const char *read_name(arena *memory, directive *d, const char *at)
{
    for (size_t k = 0; k < sizeof whole_names / sizeof *whole_names; k++) {
        const char *rest = after_words(at, whole_names[k].words);
        if (!rest) continue;
        d->name = whole_names[k].words;
        d->leaves = whole_names[k].leaves;
        return rest;
    }
    d->name = text_trimmed(memory, at, past_word(at));
    at = past_word(at);
    for (const char *rest; (rest = read_leaf(memory, d, at));) at = rest;
    if (d->leaves) return at;
    const char *end = past_word(past_blanks(at));
    d->name = arena_format(memory, "%s %s", d->name, text_trimmed(memory, at, end));
    d->leaves = ANY_STANDALONE;
    return end;
}

directives *read_directives(arena *memory, const char *text, bool has_openmp, bool has_openacc)
{
    directives *ds = ARENA_NEW(memory, directives);
    const char *file = NULL;
    int line = 1;
    for (const char *at = text, *end; *at; at = end + (*end != 0), line++) {
        end = strchrnul(at, '\n');
        const char *hash = past_blanks(at);
        if (*hash != '#') continue;
        if (hash[1] == ' ' && isdigit((unsigned char)hash[2])) {
            line = (int)strtol(hash + 2, NULL, 10) - 1;
            file = memchr(hash, '"', (size_t)(end - hash));
            continue;
        }
        const char *rest = after_words(hash + 1, "pragma");
        if (!rest || !((has_openmp && after_words(rest, "omp")) ||
                       (has_openacc && after_words(rest, "acc"))))
            continue;
        directive *d = ARENA_NEW(memory, directive);
        *d = (directive){.number = ds->all.count,
                         .line = line,
                         .file = file ? text_trimmed(memory, file, printed_scan(file, " \n")) : "",
                         .start = (unsigned)(at - text),
                         .line_end = (unsigned)(end - text),
                         .statement = next_token(text, (unsigned)(end - text)),
                         .end = (unsigned)(end - text)};
        read_clauses(memory, d, read_name(memory, d, text_trimmed(memory, rest, end)));
        LIST_PUSH(memory, ds->all, d);
    }
    return ds;
}
