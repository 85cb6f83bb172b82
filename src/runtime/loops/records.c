/* The lists only grow, under the runtime's lock, so they are read without it. */
#include "runtime/loops/records.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/profile/profile.h"

enum { MOST_CAUSES = 8, NAME_WIDTH = 36 };

static struct loop_record *_Atomic newest;

struct loop_record *record_create(const weft_abi_loop *loop)
{
    const size_t name_bytes = strlen(loop->file) + sizeof ":4294967295";
    runtime_start();
    runtime_lock();
    struct loop_record *record = *loop->state;
    if (!record && (record = calloc(1, sizeof *record + name_bytes))) {
        snprintf(record->name, name_bytes, "%s:%" PRIu32, loop->file, loop->line);
        record->is_optional = loop->flags & WEFT_ABI_LOOP_OPTIONAL;
        record->next = newest;
        record->number = record->next ? record->next->number + 1 : 0;
        newest = record;
        __atomic_store_n(loop->state, record, __ATOMIC_RELEASE);
    }
    runtime_unlock();
    return record;
}

/* ---- Causes ---- */

static const char *past_number(const char *text)
{
    if (!isdigit((unsigned char)*text)) return text;
    while (isxdigit((unsigned char)*text) || *text == 'x') text++;
    return text;
}

static bool are_alike(const char *a, const char *b)
{
    while (*(a = past_number(a)) == *(b = past_number(b)) && *a) a++, b++;
    return *a == *b;
}

/* The last cause that there is room for stands for all later ones. */
static struct cause *_Atomic *link_to(struct loop_record *record, const char *reason)
{
    struct cause *_Atomic *link = &record->causes;
    for (int count = 1; *link && count < MOST_CAUSES && !are_alike((*link)->reason, reason);
         count++)
        link = &(*link)->next;
    return link;
}

/* A launch's messages start with the name, and some then give a place that is the same. */
static const char *past_name(const struct loop_record *record, const char *reason)
{
    const size_t length = strlen(record->name);
    while (strncmp(reason, record->name, length) == 0 && strncmp(reason + length, ": ", 2) == 0)
        reason += length + 2;
    return reason;
}

struct cause *record_cause(struct loop_record *record, const char *reason)
{
    reason = past_name(record, reason);
    struct cause *cause = *link_to(record, reason);
    if (cause) return cause;

    runtime_lock();
    struct cause *_Atomic *link = link_to(record, reason);
    if (!*link && (cause = calloc(1, sizeof *cause + strlen(reason) + 1))) {
        memcpy(cause->reason, reason, strlen(reason) + 1);
        *link = cause;
    }
    runtime_unlock();
    if (cause) log_info("%s runs on the host: %s", record->name, reason);
    return *link;
}

void record_count_kernel(struct loop_record *record)
{
    if (profile_is(PROFILE_TIMES)) record->kernel_runs++;
}

void record_count_host(struct cause *cause)
{
    if (cause && profile_is(PROFILE_TIMES)) cause->runs++;
}

void records_reset(void)
{
    for (struct loop_record *record = newest; record; record = record->next) {
        record->kernel_runs = 0;
        for (struct cause *cause = record->causes; cause; cause = cause->next) cause->runs = 0;
    }
}

/* ---- The profile ---- */

static uint64_t host_runs(const struct loop_record *record)
{
    uint64_t runs = 0;
    for (const struct cause *cause = record->causes; cause; cause = cause->next)
        runs += cause->runs;
    return runs;
}

bool records_have_runs(void)
{
    const struct loop_record *record = newest;
    while (record && !record->kernel_runs && !host_runs(record)) record = record->next;
    return record != NULL;
}

/* A reason has a line for each obstacle. */
static void print_cause(FILE *out, const struct loop_record *record, const struct cause *cause)
{
    fprintf(out, "  %-*s %9" PRIu64 "  ", NAME_WIDTH, record->name, (uint64_t)cause->runs);
    for (const char *rest = cause->reason; *rest;) {
        const size_t length = strcspn(rest, "\n");
        fprintf(out, "%s%.*s", rest == cause->reason ? "" : "; ", (int)length, rest);
        rest = past_name(record, rest + length + strspn(rest + length, "\n"));
    }
    fputc('\n', out);
}

static int by_falling_runs(const void *left, const void *right)
{
    const struct loop_record *a = *(struct loop_record *const *)left,
                             *b = *(struct loop_record *const *)right;
    const uint64_t x = host_runs(a), y = host_runs(b);
    return x != y ? (x < y) - (x > y) : strverscmp(a->name, b->name);
}

static void print_host_loops(FILE *out, const struct loop_record *first)
{
    const struct loop_record **rows = malloc((first->number + 1) * sizeof(struct loop_record *));
    size_t count = 0;
    for (const struct loop_record *record = first; rows && record; record = record->next)
        if (host_runs(record)) rows[count++] = record;
    if (count) {
        qsort(rows, count, sizeof(struct loop_record *), by_falling_runs);
        fprintf(out, "\nLoops on the host\n  %-*s %9s  %s\n", NAME_WIDTH, "loop", "calls",
                "reason");
    }
    for (size_t r = 0; r < count; r++)
        for (const struct cause *cause = rows[r]->causes; cause; cause = cause->next)
            if (cause->runs) print_cause(out, rows[r], cause);
    free(rows);
}

static void print_share(FILE *out, const struct loop_record *first, bool of_optional,
                        const char *title)
{
    uint64_t loops = 0, kernels = 0, runs = 0, kernel_runs = 0;
    for (const struct loop_record *record = first; record; record = record->next) {
        if (record->is_optional != of_optional) continue;
        const uint64_t launched = record->kernel_runs, all = launched + host_runs(record);
        loops += all > 0;
        kernels += launched > 0;
        runs += all;
        kernel_runs += launched;
    }
    if (!loops) return;
    fprintf(out,
            "%s: %" PRIu64 " of %" PRIu64 " ran as kernels (%.1f%%), in %" PRIu64 " of %" PRIu64
            " calls (%.1f%%)\n",
            title, kernels, loops, 100.0 * (double)kernels / (double)loops, kernel_runs, runs,
            100.0 * (double)kernel_runs / (double)runs);
}

void records_print(FILE *out)
{
    if (!records_have_runs()) return;
    const struct loop_record *first = newest;
    print_host_loops(out, first);
    fputc('\n', out);
    print_share(out, first, false, "Loops");
    print_share(out, first, true, "Array statements");
}
