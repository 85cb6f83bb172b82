/* Static variables, in the program and in its shared libraries. Their sizes come from each file's
 * table of symbols. What lies between the symbols, as all of a stripped file does, has libc's own
 * variables in it, so unless it is read-only it cannot stay on a device. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/interpose/allocator/ranges.h"

/* Those that a launch has used. Their ranges never change, and the loader's lock guards the rest,
 * which only dl_iterate_phdr's callback touches. */
static struct segment {
    struct segment *next;
    uintptr_t low, high;
    bool is_program;
    bool is_read;
    unsigned long long unloads; /* so far, when it was read: another may have taken its place */
    struct ranges variables;
    uintptr_t zeros; /* where those that start as zeros begin, if all of them are known; or 0 */
} *_Atomic segments_used;

/* A library that is being closed may launch in its destructors, too late to be retired. */
static atomic_int closers;

static void *read_part(int file, size_t offset, size_t bytes)
{
    void *part = malloc(bytes);
    if (part && pread(file, part, bytes, (off_t)offset) == (ssize_t)bytes) return part;
    free(part);
    return NULL;
}

static bool file_has(int file, size_t offset, const void *expected, size_t bytes)
{
    void *part = read_part(file, offset, bytes);
    const bool has = part && memcmp(part, expected, bytes) == 0;
    free(part);
    return has;
}

/* It may have been built again since it was loaded. The notes have its build's id. */
static bool is_file_of(int file, const ElfW(Ehdr) * header, const struct dl_phdr_info *loaded)
{
    const ElfW(Phdr) *segments = loaded->dlpi_phdr;
    if (!file_has(file, header->e_phoff, segments, loaded->dlpi_phnum * sizeof *segments))
        return false;
    for (const ElfW(Phdr) *s = segments; s < segments + loaded->dlpi_phnum; s++)
        if (s->p_type == PT_NOTE &&
            !file_has(file, s->p_offset, (void *)(loaded->dlpi_addr + s->p_vaddr), s->p_filesz))
            return false;
    return true;
}

static int by_falling_address(const void *a, const void *b)
{
    const ElfW(Addr) x = ((const ElfW(Sym) *)a)->st_value, y = ((const ElfW(Sym) *)b)->st_value;
    return (x < y) - (x > y);
}

/* Symbols that overlap become one variable. */
static void add_variable(struct ranges *variables, struct range range)
{
    const struct range below = ranges_get(variables, range.low);
    const struct range above = ranges_get(variables, range.high - 1);
    if (below.value) range.low = below.low;
    if (above.value) range.high = above.high;
    ranges_set(variables, range);
}

/* Returns whether it lists local variables, which a linker can be told to leave out. */
static bool read_symbols(int file, const ElfW(Shdr) * table, uintptr_t base,
                         struct ranges *variables)
{
    ElfW(Sym) *symbols = read_part(file, table->sh_offset, table->sh_size);
    if (!symbols) return false;
    bool has_locals = false;
    size_t count = 0;
    for (const ElfW(Sym) *s = symbols; s < symbols + table->sh_size / sizeof *s; s++)
        if (ELF64_ST_TYPE(s->st_info) == STT_OBJECT && s->st_size && s->st_shndx != SHN_UNDEF &&
            s->st_shndx != SHN_ABS)
            symbols[count++] = *s;
    qsort(symbols, count, sizeof *symbols, by_falling_address);
    for (const ElfW(Sym) *s = symbols; s < symbols + count; s++) {
        add_variable(variables,
                     (struct range){base + s->st_value, base + s->st_value + s->st_size, true});
        has_locals |= ELF64_ST_BIND(s->st_info) == STB_LOCAL && !s->st_other;
    }
    free(symbols);
    return has_locals;
}

/* Returns whether they are all known. */
static bool read_variables(const struct dl_phdr_info *loaded, struct ranges *variables)
{
    bool is_complete = false;
    const char *path = *loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe";
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    ElfW(Ehdr) *header = read_part(file, 0, sizeof *header);
    ElfW(Shdr) *sections = NULL;
    if (header && is_file_of(file, header, loaded))
        sections = read_part(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t s = 0; sections && s < header->e_shnum; s++)
        if (sections[s].sh_type == SHT_SYMTAB || sections[s].sh_type == SHT_DYNSYM)
            is_complete |= read_symbols(file, &sections[s], loaded->dlpi_addr, variables);
    free(sections);
    free(header);
    close(file);
    return is_complete;
}

static struct range range_of(const struct dl_phdr_info *loaded, const ElfW(Phdr) * segment)
{
    const uintptr_t low = segment->p_type == PT_TLS ? (uintptr_t)loaded->dlpi_tls_data
                                                    : loaded->dlpi_addr + segment->p_vaddr;
    return (struct range){low, low ? low + segment->p_memsz : 0, segment->p_flags};
}

static struct segment *segment_of(const struct dl_phdr_info *loaded, const ElfW(Phdr) * header)
{
    const struct range range = range_of(loaded, header);
    struct segment *segment = segments_used;
    while (segment && (segment->low != range.low || segment->high != range.high))
        segment = segment->next;
    if (!segment) {
        if (!(segment = malloc(sizeof *segment))) return NULL;
        *segment = (struct segment){.next = segments_used,
                                    .low = range.low,
                                    .high = range.high,
                                    .is_program = !*loaded->dlpi_name};
        segments_used = segment;
    }
    if (segment->is_read && (segment->is_program || segment->unloads == loaded->dlpi_subs))
        return segment;
    segment->variables.count = 0;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state); /* locks are held */
    segment->zeros = read_variables(loaded, &segment->variables) ? range.low + header->p_filesz : 0;
    pthread_setcancelstate(state, NULL);
    segment->is_read = true;
    segment->unloads = loaded->dlpi_subs;
    return segment;
}

/* Narrows a segment to the variable at the address, or else to the gap there. */
static bool narrow(const struct ranges *variables, uintptr_t address, struct allocation *found)
{
    const struct range variable = ranges_get(variables, address);
    if (variable.value) {
        allocation_exclude(found, address, 0, variable.low);
        allocation_exclude(found, address, variable.high, UINTPTR_MAX);
        return true;
    }
    const size_t below = ranges_search(variables, address);
    for (size_t v = below ? below - 1 : 0; v <= below && v < variables->count; v++)
        allocation_exclude(found, address, variables->items[v].low, variables->items[v].high);
    return false;
}

/* Only among zeros does everything have a name. weftcc pads the large arrays there. */
static bool has_own_pages(const struct segment *segment, const struct allocation *variable)
{
    const uintptr_t start = (uintptr_t)variable->start, end = allocation_end(variable);
    const struct ranges *all = &segment->variables;
    const size_t v = ranges_search(all, start);
    return segment->zeros && page_start(start) >= segment->zeros &&
           variable->bytes > (size_t)getpagesize() && page_end(end) <= segment->high &&
           (v + 1 == all->count || all->items[v + 1].high <= page_start(start)) &&
           (v == 0 || all->items[v - 1].low >= page_end(end));
}

/* The part of a writable segment that the loader protects once it has relocated it. */
static void heed_relro(const struct dl_phdr_info *loaded, uintptr_t address,
                       struct allocation *found)
{
    for (int s = 0; s < loaded->dlpi_phnum; s++) {
        if (loaded->dlpi_phdr[s].p_type != PT_GNU_RELRO) continue;
        const struct range relro = range_of(loaded, &loaded->dlpi_phdr[s]);
        if (address >= relro.low && address < relro.high) {
            found->is_read_only = true;
            allocation_exclude(found, address, relro.high, UINTPTR_MAX);
        } else {
            allocation_exclude(found, address, relro.low, relro.high);
        }
    }
}

struct search {
    uintptr_t address;
    struct allocation *found;
};

static int search_module(struct dl_phdr_info *loaded, size_t size, void *opaque)
{
    (void)size;
    const struct search *search = opaque;
    struct allocation *found = search->found;
    for (int s = 0; s < loaded->dlpi_phnum; s++) {
        const ElfW(Word) type = loaded->dlpi_phdr[s].p_type;
        const struct range range = range_of(loaded, &loaded->dlpi_phdr[s]);
        if (type != PT_LOAD && type != PT_TLS) continue;
        if (search->address < range.low || search->address >= range.high) continue;
        *found = (struct allocation){
            .start = (char *)range.low, .bytes = range.high - range.low, .kind = ALLOCATION_STATIC};
        if (type == PT_TLS) return 1;
        found->is_read_only = !(range.value & PF_W);
        heed_relro(loaded, search->address, found);
        const struct segment *segment = segment_of(loaded, &loaded->dlpi_phdr[s]);
        if (!segment) return 1;
        const bool is_variable = narrow(&segment->variables, search->address, found);
        found->may_stay = (is_variable || found->is_read_only) && (segment->is_program || !closers);
        found->owns_pages = is_variable && has_own_pages(segment, found);
        return 1;
    }
    return 0;
}

bool static_find(uintptr_t address, struct allocation *found)
{
    return dl_iterate_phdr(search_module, &(struct search){address, found});
}

static int advise_program(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *s = program->dlpi_phdr; s < program->dlpi_phdr + program->dlpi_phnum;
         s++) {
        const struct range range = range_of(program, s);
        if (s->p_type == PT_LOAD && s->p_memsz - s->p_filesz >= HUGE_BYTES)
            ask_for_huge_pages(page_end(range.low + s->p_filesz), range.high);
    }
    return 1;
}

void statics_ask_for_huge_pages(void)
{
    dl_iterate_phdr(advise_program, NULL);
}

DECLARE_NEXT(dlclose);

/* Only the loader knows which libraries will go, so the variables of all come home. */
EXPORTED int dlclose(void *handle)
{
    closers++;
    for (const struct segment *segment = segments_used; segment; segment = segment->next)
        if (!segment->is_program) retire((void *)segment->low, segment->high - segment->low, true);
    const int result = NEXT(dlclose)(handle);
    closers--;
    return result;
}
