/* The host code that data comes home for.
 *
 * A site is kept as its return addresses, since the thread that waits for the data may hold the
 * loader's lock. The report names the first that is the program's own, and not in memcpy, say. */
#include <dlfcn.h>
#include <elf.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/profile/profile.h"
#include "support/text.h"

enum { MOST_PULLERS = 32, MOST_SHOWN = 3, DESCRIPTION_BYTES = 512 };

struct puller {
    struct puller *next;
    struct site site;
    uint64_t calls, bytes;
};

/* The first backtrace loads a library, which no signal handler could. */
void sites_start(void)
{
    void *frame;
    backtrace(&frame, 1);
}

void site_capture(struct site *site)
{
    *site = (struct site){0};
    if (profile_is(PROFILE_TIMES)) backtrace(site->frames, SITE_FRAMES);
}

void tally_add_puller(struct tally *tally, const struct site *site, size_t bytes)
{
    struct puller **link = &tally->pullers;
    size_t count = 0;
    for (; *link && memcmp(&(*link)->site, site, sizeof *site) != 0; count++) link = &(*link)->next;
    if (!*link && count < MOST_PULLERS && (*link = calloc(1, sizeof **link))) (*link)->site = *site;
    if (!*link) return;
    (*link)->calls++;
    (*link)->bytes += bytes;
}

void tally_reset_pullers(struct tally *tally)
{
    for (struct puller *puller; (puller = tally->pullers); free(puller))
        tally->pullers = puller->next;
}

/* ---- Names ---- */

static bool is_within(size_t file_bytes, uint64_t offset, uint64_t bytes)
{
    return offset <= file_bytes && bytes <= file_bytes - offset;
}

static void search_symbols(const char *file, size_t bytes, uintptr_t address, struct text *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    if (bytes < sizeof *header ||
        !is_within(bytes, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum) continue;
        const Elf64_Shdr *names = &sections[table->sh_link];
        if (!is_within(bytes, table->sh_offset, table->sh_size) ||
            !is_within(bytes, names->sh_offset, names->sh_size))
            return;
        const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);
        for (const Elf64_Sym *s = symbols; s < symbols + table->sh_size / sizeof *s; s++)
            if (ELF64_ST_TYPE(s->st_info) == STT_FUNC && address - s->st_value < s->st_size &&
                s->st_name < names->sh_size && !name->string[0])
                text_add(name, "%.*s", (int)(names->sh_size - s->st_name),
                         file + names->sh_offset + s->st_name);
    }
}

/* The loader knows only the functions that a file exports. */
static void find_function(const char *path, uintptr_t address, struct text *name)
{
    struct stat status;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const size_t bytes = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *mapped = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (mapped == MAP_FAILED) return;
    search_symbols(mapped, bytes, address, name);
    munmap(mapped, bytes);
}

static bool is_support_library(const char *path)
{
    const char *const starts[] = {"libweft",   "libc.so", "libgfortran",
                                  "libstdc++", "libasan", "linux-"};
    for (size_t s = 0; s < COUNT_OF(starts); s++)
        if (strncmp(basename(path), starts[s], strlen(starts[s])) == 0) return true;
    return false;
}

/* As "total (./heat+0x1234)", which addr2line takes. The first frame is Weft's or a sanitizer's. */
static void describe(const struct site *site, char description[DESCRIPTION_BYTES])
{
    snprintf(description, DESCRIPTION_BYTES, "code that cannot be named");
    for (size_t f = 1; f < SITE_FRAMES && site->frames[f]; f++) {
        Dl_info code;
        struct link_map *object;
        if (!dladdr1(site->frames[f], &code, (void **)&object, RTLD_DL_LINKMAP) ||
            is_support_library(code.dli_fname))
            continue;
        const uintptr_t address = (uintptr_t)site->frames[f] - object->l_addr;
        struct text name = {""};
        find_function(*object->l_name ? object->l_name : "/proc/self/exe", address, &name);
        if (!name.string[0]) text_add(&name, "%s", code.dli_sname ? code.dli_sname : "a function");
        snprintf(description, DESCRIPTION_BYTES, "%.200s (%.200s+%#" PRIxPTR ")", name.string,
                 code.dli_fname, address);
        return;
    }
}

struct line {
    char description[DESCRIPTION_BYTES];
    struct puller totals;
};

static int compare_lines(const void *left, const void *right)
{
    const uint64_t a = ((const struct line *)left)->totals.bytes;
    const uint64_t b = ((const struct line *)right)->totals.bytes;
    return (a < b) - (a > b);
}

void pullers_print(FILE *out, const struct tally *tally)
{
    struct line lines[MOST_PULLERS];
    size_t count = 0, distinct = 0;
    runtime_lock();
    const struct tally *kept = tally_get(tally->figures.kind, tally->device, tally->figures.name);
    for (const struct puller *puller = kept ? kept->pullers : NULL; puller; puller = puller->next)
        lines[count++].totals = *puller;
    runtime_unlock();
    for (size_t l = 0; l < count; l++) {
        describe(&lines[l].totals.site, lines[l].description);
        struct line *same = lines;
        while (same < lines + distinct && strcmp(same->description, lines[l].description) != 0)
            same++;
        if (same == lines + distinct) {
            lines[distinct++] = lines[l];
        } else {
            same->totals.calls += lines[l].totals.calls;
            same->totals.bytes += lines[l].totals.bytes;
        }
    }
    qsort(lines, distinct, sizeof *lines, compare_lines);
    for (const struct line *line = lines; line < lines + distinct && line < lines + MOST_SHOWN;
         line++)
        fprintf(out, "        it comes home for %s, %" PRIu64 " times, %.3f MB\n",
                line->description, line->totals.calls, 1e-6 * (double)line->totals.bytes);
}
