/* No change renumbers a symbol or a section, so all else in the file stays true. */
#include "driver/elf.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *data;
    size_t bytes;
    Elf64_Ehdr *header;
    Elf64_Shdr *sections, *names;
    size_t count;
} elf_file;

static bool holds(const elf_file *file, uint64_t offset, uint64_t bytes)
{
    return offset <= file->bytes && bytes <= file->bytes - offset;
}

/* Numbers too large for the header are in the first section's entry. */
static bool find_sections(elf_file *file)
{
    Elf64_Ehdr *header = file->header = (Elf64_Ehdr *)file->data;
    if (!holds(file, 0, sizeof *header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        !header->e_shoff || header->e_shoff % 8 ||
        !holds(file, header->e_shoff, sizeof(Elf64_Shdr)))
        return false;
    file->sections = (Elf64_Shdr *)(file->data + header->e_shoff);
    file->count = header->e_shnum ? header->e_shnum : (uint32_t)file->sections->sh_size;
    const size_t names =
        header->e_shstrndx == SHN_XINDEX ? file->sections->sh_link : header->e_shstrndx;
    if (names >= file->count || !holds(file, header->e_shoff, file->count * sizeof(Elf64_Shdr)))
        return false;
    file->names = file->sections + names;
    return file->names->sh_size && holds(file, file->names->sh_offset, file->names->sh_size) &&
           !file->data[file->names->sh_offset + file->names->sh_size - 1];
}

/* Writes reach the file only if it is `shared`. */
static bool open_elf(elf_file *file, const char *path, bool shared)
{
    const int handle =
        is_regular_file(path) ? open(path, (shared ? O_RDWR : O_RDONLY) | O_CLOEXEC) : -1;
    if (handle < 0) return false;
    struct stat status;
    *file = (elf_file){.bytes = fstat(handle, &status) ? 0 : (size_t)status.st_size};
    file->data = mmap(NULL, file->bytes, PROT_READ | PROT_WRITE, shared ? MAP_SHARED : MAP_PRIVATE,
                      handle, 0);
    close(handle);
    if (file->data == MAP_FAILED) return false;
    if (find_sections(file)) return true;
    munmap(file->data, file->bytes);
    return false;
}

static const char *name_of(const elf_file *file, const Elf64_Shdr *section)
{
    return section->sh_name < file->names->sh_size
               ? file->data + file->names->sh_offset + section->sh_name
               : "";
}

static Elf64_Shdr *find_section(const elf_file *file, const char *name)
{
    for (Elf64_Shdr *each = file->sections; each < file->sections + file->count; each++)
        if (!strcmp(name_of(file, each), name) && holds(file, each->sh_offset, each->sh_size))
            return each;
    return NULL;
}

bool elf_is_machine_code(const char *path)
{
    elf_file file;
    if (!open_elf(&file, path, false)) return false;
    bool is_plain = file.header->e_type == ET_REL && !find_section(&file, ".llvm.lto");
    for (size_t k = 0; k < file.count; k++)
        is_plain &= !starts_with(name_of(&file, file.sections + k), ".gnu.lto_");
    munmap(file.data, file.bytes);
    return is_plain;
}

byte_string elf_read_section(arena *memory, const char *path, const char *name)
{
    elf_file file;
    byte_string found = {0};
    if (!open_elf(&file, path, false)) return found;
    const Elf64_Shdr *section = find_section(&file, name);
    if (section && section->sh_size)
        found = (byte_string){arena_copy(memory, file.data + section->sh_offset, section->sh_size),
                              section->sh_size};
    munmap(file.data, file.bytes);
    return found;
}

/* Returns where it starts. */
static uint64_t append_aligned(FILE *out, const void *data, size_t bytes)
{
    while (ftell(out) % 8 > 0 && fputc(0, out) != EOF) continue;
    const long start = ftell(out);
    fwrite(data, 1, bytes, out);
    return (uint64_t)start;
}

/* The notes, longer names and a longer table follow the old ones, which nothing then points to. */
static void append_section(elf_file *file, FILE *out, const char *name, byte_string notes)
{
    fseek(out, 0, SEEK_END);
    const Elf64_Shdr added = {.sh_name = (uint32_t)file->names->sh_size,
                              .sh_type = SHT_NOTE,
                              .sh_offset = append_aligned(out, notes.data, notes.count),
                              .sh_size = notes.count,
                              .sh_addralign = 4};
    file->names->sh_offset =
        append_aligned(out, file->data + file->names->sh_offset, file->names->sh_size);
    file->names->sh_size += fwrite(name, 1, strlen(name) + 1, out);
    const size_t count = file->count + 1;
    file->header->e_shnum = count < SHN_LORESERVE ? (uint16_t)count : 0;
    file->sections->sh_size = count < SHN_LORESERVE ? 0 : count;
    file->header->e_shoff = append_aligned(out, file->sections, file->count * sizeof added);
    fwrite(&added, sizeof added, 1, out);
    fseek(out, 0, SEEK_SET);
    fwrite(file->header, sizeof *file->header, 1, out);
}

/* It is written anew, since a compiler's cache may have given it as a hard link. The notes' name is
 * NULL if there are none. */
static bool replace_elf(elf_file *file, const char *path, const char *name, byte_string notes)
{
    FILE *out = unlink(path) == 0 ? fopen(path, "we") : NULL;
    bool is_written = out && fwrite(file->data, 1, file->bytes, out) == file->bytes;
    if (is_written && name) append_section(file, out, name, notes);
    is_written = is_written && !ferror(out);
    if (out && fclose(out) != 0) is_written = false;
    munmap(file->data, file->bytes);
    return is_written || complain("cannot write %s: %m", path);
}

bool elf_add_notes(const char *path, const char *name, byte_string notes)
{
    elf_file file;
    if (!open_elf(&file, path, false)) return complain("cannot read the object %s", path);
    return replace_elf(&file, path, name, notes);
}

typedef struct {
    Elf64_Sym *first, *end;
    Elf64_Shdr *names;
} symbol_table;

static symbol_table symbols_of(const elf_file *file)
{
    const Elf64_Shdr *table =
        find_section(file, file->header->e_type == ET_REL ? ".symtab" : ".dynsym");
    Elf64_Shdr *names =
        table && table->sh_link < file->count ? file->sections + table->sh_link : NULL;
    if (!names || table->sh_offset % 8 || !names->sh_size ||
        !holds(file, names->sh_offset, names->sh_size) ||
        file->data[names->sh_offset + names->sh_size - 1])
        return (symbol_table){0};
    Elf64_Sym *first = (Elf64_Sym *)(file->data + table->sh_offset);
    return (symbol_table){first, first + table->sh_size / sizeof *first, names};
}

/* "" for one that is defined. */
static const char *undefined_name(const elf_file *file, symbol_table table, const Elf64_Sym *symbol)
{
    return symbol->st_shndx == SHN_UNDEF && symbol->st_name < table.names->sh_size
               ? file->data + table.names->sh_offset + symbol->st_name
               : "";
}

words elf_undefined_symbols(arena *memory, const char *path)
{
    elf_file file;
    words names = {0};
    if (!open_elf(&file, path, false)) return names;
    const symbol_table table = symbols_of(&file);
    for (const Elf64_Sym *each = table.first; each != table.end; each++)
        if (*undefined_name(&file, table, each))
            WORDS_ADD(memory, &names,
                      arena_format(memory, "%s", undefined_name(&file, table, each)));
    munmap(file.data, file.bytes);
    return names;
}

/* A longer table of names follows the file. */
static bool write_prefixed(arena *memory, elf_file *file, words names, const char *prefix,
                           FILE *out)
{
    const symbol_table table = symbols_of(file);
    if (!table.names) return false;
    arena_text longer;
    FILE *text = arena_open_text(&longer);
    size_t bytes = fwrite(file->data + table.names->sh_offset, 1, table.names->sh_size, text);
    for (Elf64_Sym *each = table.first; each != table.end; each++) {
        const char *name = undefined_name(file, table, each);
        if (!words_have(names, name)) continue;
        each->st_name = (uint32_t)bytes;
        bytes += (size_t)fprintf(text, "%s%s%c", prefix, name, 0);
    }
    table.names->sh_offset = file->bytes;
    table.names->sh_size = bytes;
    fwrite(file->data, 1, file->bytes, out);
    fflush(text);
    fwrite(longer.text, 1, bytes, out);
    arena_close_text(memory, &longer);
    return !ferror(out);
}

bool elf_prefix_symbols(arena *memory, const char *path, words names, const char *prefix,
                        const char *copy)
{
    elf_file file;
    if (!open_elf(&file, path, false)) return false;
    FILE *out = fopen(copy, "we");
    const bool is_written = out && write_prefixed(memory, &file, names, prefix, out);
    munmap(file.data, file.bytes);
    return out && fclose(out) == 0 && is_written;
}

/* ---- Static arrays ---- */

enum { PAGE_BYTES = 4096, STAGGER_BYTES = 9 * 64, SECTION_OF_COMPACT_RELOCATIONS = 0x40000014 };

static bool is_large_array(const elf_file *file, const Elf64_Shdr *section)
{
    const char *name = name_of(file, section);
    return section->sh_type == SHT_NOBITS && section->sh_size > PAGE_BYTES &&
           !(section->sh_flags & SHF_TLS) &&
           (starts_with(name, ".bss.") || starts_with(name, ".lbss."));
}

static bool has_plain_relocations(const elf_file *file)
{
    for (const Elf64_Shdr *each = file->sections; each < file->sections + file->count; each++)
        if (each->sh_type == SHT_REL || each->sh_type == SECTION_OF_COMPACT_RELOCATIONS ||
            (each->sh_type == SHT_RELA &&
             (each->sh_offset % 8 || !holds(file, each->sh_offset, each->sh_size))))
            return false;
    return file->header->e_type == ET_REL && file->count < SHN_LORESERVE;
}

/* Arrays that all began on a page would compete for the same sets of the cache. Returns whether
 * there are any. */
static bool pad_arrays(elf_file *file, uint64_t *leads)
{
    bool has_any = false;
    uint64_t stagger = 0;
    for (size_t k = 0; k < file->count; k++) {
        Elf64_Shdr *section = &file->sections[k];
        if (!is_large_array(file, section)) continue;
        for (const char *c = name_of(file, section); !has_any && *c; c++)
            stagger += (uint64_t)*c * STAGGER_BYTES;
        has_any = true;
        stagger = (stagger + STAGGER_BYTES) % PAGE_BYTES;
        leads[k] = section->sh_addralign ? stagger & -section->sh_addralign : stagger;
        section->sh_size = (leads[k] + section->sh_size + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;
        if (section->sh_addralign < PAGE_BYTES) section->sh_addralign = PAGE_BYTES;
    }
    return has_any;
}

/* Code reaches a local variable by its section and an offset. */
static void move_contents(const elf_file *file, symbol_table table, const uint64_t *leads)
{
    for (Elf64_Sym *each = table.first; each != table.end; each++)
        if (each->st_shndx < file->count && ELF64_ST_TYPE(each->st_info) != STT_SECTION)
            each->st_value += leads[each->st_shndx];
    for (const Elf64_Shdr *s = file->sections; s < file->sections + file->count; s++) {
        Elf64_Rela *all = (Elf64_Rela *)(file->data + s->sh_offset);
        for (size_t r = 0; s->sh_type == SHT_RELA && r < s->sh_size / sizeof *all; r++) {
            const size_t number = ELF64_R_SYM(all[r].r_info);
            if (number >= (size_t)(table.end - table.first)) continue;
            const Elf64_Sym *symbol = &table.first[number];
            if (symbol->st_shndx < file->count && ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
                all[r].r_addend += (int64_t)leads[symbol->st_shndx];
        }
    }
}

bool elf_give_arrays_pages(arena *memory, const char *path)
{
    elf_file file;
    if (!open_elf(&file, path, false)) return true;
    const symbol_table table = symbols_of(&file);
    uint64_t *leads = ARENA_ARRAY(memory, uint64_t, file.count);
    if (!table.names || !has_plain_relocations(&file) || !pad_arrays(&file, leads)) {
        munmap(file.data, file.bytes);
        return true;
    }
    move_contents(&file, table, leads);
    return replace_elf(&file, path, NULL, (byte_string){0});
}

/* ---- Linked files ---- */

static bool follows_all_segments(const elf_file *file, const Elf64_Shdr *section)
{
    const Elf64_Ehdr *header = file->header;
    if (header->e_phoff % 8 || header->e_phoff > section->sh_offset ||
        !holds(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
        return false;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(file->data + header->e_phoff);
    for (int k = 0; k < header->e_phnum; k++)
        if (segments[k].p_offset + segments[k].p_filesz > section->sh_offset) return false;
    return true;
}

/* What follows moves up by a multiple of any alignment that it may have. */
static size_t cut_out(elf_file *file, Elf64_Shdr *section)
{
    const size_t start = section->sh_offset, end = start + section->sh_size;
    const size_t cut = section->sh_size / 64 * 64;
    memset(file->data + start, 0, end - start);
    section->sh_size = 0;
    section->sh_type = SHT_PROGBITS;
    for (size_t k = 0; k < file->count; k++)
        if (file->sections[k].sh_offset >= end) file->sections[k].sh_offset -= cut;
    if (file->header->e_shoff >= end) file->header->e_shoff -= cut;
    memmove(file->data + end - cut, file->data + end, file->bytes - end);
    return cut;
}

void elf_empty_section(const char *path, const char *name)
{
    elf_file file;
    if (!open_elf(&file, path, true)) return;
    Elf64_Shdr *section = find_section(&file, name);
    const size_t cut =
        section && follows_all_segments(&file, section) ? cut_out(&file, section) : 0;
    munmap(file.data, file.bytes);
    if (cut && truncate(path, (off_t)(file.bytes - cut)) != 0) return; /* it is only longer */
}
