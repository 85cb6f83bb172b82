/* Decides which calls count and which one fails, and writes the report. */
#include "inject.h"

#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANGES = 32 };

_Thread_local int foreign_depth;

static struct {
    uintptr_t start, end;
} ranges[MOST_RANGES];
static int range_count;

static fault_kind chosen;
static long first_failure;
static bool lasts;
static atomic_bool has_ended;
static atomic_long calls, held[HELD_KINDS];

/* The C library and Jansson are ours too, since they allocate for us. */
static int note_object(struct dl_phdr_info *object, size_t bytes, void *context)
{
    (void)bytes, (void)context;
    const char *name = basename(object->dlpi_name);
    if (*name && strncmp(name, "libweft", 7) != 0 && strncmp(name, "libc.so", 7) != 0 &&
        strncmp(name, "libjansson", 10) != 0)
        return 0;
    for (int k = 0; k < object->dlpi_phnum && range_count < MOST_RANGES; k++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[k];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        ranges[range_count].start = object->dlpi_addr + segment->p_vaddr;
        ranges[range_count].end = ranges[range_count].start + segment->p_memsz;
        range_count++;
    }
    return 0;
}

static const char *setting(const char *name)
{
    return getenv(name) ? getenv(name) : "";
}

__attribute__((constructor)) static void start(void)
{
    const char *kind = setting("FAULT_KIND");
    chosen = !strcmp(kind, "driver")  ? FAULT_DRIVER
             : !strcmp(kind, "pages") ? FAULT_PAGES
             : !strcmp(kind, "file")  ? FAULT_FILE
                                      : FAULT_MEMORY;
    first_failure = strtol(setting("FAULT_AT"), NULL, 10);
    lasts = !strcmp(setting("FAULT_LASTS"), "1");
    unsetenv("LD_PRELOAD"); /* a driver may start a linker */
    dl_iterate_phdr(note_object, NULL);
}

__attribute__((destructor)) static void report(void)
{
    foreign_depth++;
    FILE *out = fopen(setting("FAULT_REPORT"), "w");
    if (!out) return;
    fprintf(out, "%ld", calls);
    for (int k = 0; k < HELD_KINDS; k++) fprintf(out, " %ld", held[k]);
    fputc('\n', out);
    fclose(out);
}

void faults_end(void)
{
    has_ended = true;
}

bool is_ours(const void *caller)
{
    for (int k = 0; k < range_count && !foreign_depth; k++)
        if ((uintptr_t)caller >= ranges[k].start && (uintptr_t)caller < ranges[k].end) return true;
    return false;
}

bool fault_strikes(fault_kind kind)
{
    if (kind != chosen || has_ended) return false;
    const long number = ++calls;
    return number == first_failure || (lasts && first_failure && number > first_failure);
}

void note_held(held_kind kind, long change)
{
    held[kind] += change;
}
