/* A call to another object goes through a slot that the loader fills, and that a relocation names.
 * This walks the relocations and fills the slots again. */
#include "runtime/interpose/rebind.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64 };
#elif defined __aarch64__
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    ADDRESS_SLOT = R_AARCH64_GLOB_DAT,
    POINTER = R_AARCH64_ABS64
};
#else
#error "name this processor's relocations here"
#endif

struct pass {
    const struct rebinding *list;
    size_t count;
    const void *within; /* an address in the one object to rebind, or NULL for all */
    unsigned long long loads;
};

/* GPU sharing tools wrap dlsym, and RTLD_NEXT would then count from their library. */
any_function rebind_lookup(void *library, const char *name)
{
    static __typeof__(&dlsym) _Atomic glibcs;
    if (!glibcs) glibcs = (__typeof__(&dlsym))dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");
    if (!glibcs) glibcs = dlsym;
    const any_function function = (any_function)glibcs(library, name);
    if (!function) dlerror();
    return function;
}

/* An executable that is not position-independent gives a function whose address it takes a stub,
 * which hides what lies behind it. Better then to pass a profiler by than to leave a call
 * unwrapped. */
bool rebind_is_taken(const char *name, any_function function)
{
    const any_function first = rebind_lookup(RTLD_DEFAULT, name);
    const ElfW(Sym) *symbol = NULL;
    Dl_info info;
    if (!first || first == function) return false;
    dladdr1((void *)first, &info, (void **)&symbol, RTLD_DL_SYMENT);
    return !symbol || symbol->st_shndx != SHN_UNDEF;
}

static int read_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

unsigned long long rebind_count_loads(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    return loads;
}

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct rebinding *)a)->name, ((const struct rebinding *)b)->name);
}

void rebind_sort(struct rebinding *list, size_t count)
{
    if (count) qsort(list, count, sizeof *list, compare);
}

/* ---- One object ---- */

static const ElfW(Phdr) *
    segment_at(const struct dl_phdr_info *object, ElfW(Word) type, uintptr_t address)
{
    for (int s = 0; s < object->dlpi_phnum; s++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[s];
        if (segment->p_type == type &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

static bool contains(const struct dl_phdr_info *object, uintptr_t address)
{
    return segment_at(object, PT_LOAD, address) != NULL;
}

/* Zero if there is no such entry. */
static uintptr_t dynamic_value(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    for (int s = 0; s < object->dlpi_phnum; s++) {
        if (object->dlpi_phdr[s].p_type != PT_DYNAMIC) continue;
        const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[s].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has added the base already, unless the entries are read-only. */
static const void *dynamic_table(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    const uintptr_t value = dynamic_value(object, tag);
    return (const void *)(!value || contains(object, value) ? value : object->dlpi_addr + value);
}

/* The loader has sealed the pages that end within PT_GNU_RELRO. */
static void fill_slot(const struct dl_phdr_info *object, uintptr_t slot, any_function function)
{
    const size_t page_bytes = (size_t)getpagesize();
    const uintptr_t page = slot / page_bytes * page_bytes;
    const bool is_sealed = segment_at(object, PT_GNU_RELRO, page + page_bytes - 1) != NULL;
    if (is_sealed && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n((any_function *)slot, function, __ATOMIC_RELEASE);
    if (is_sealed) mprotect((void *)page, page_bytes, PROT_READ);
}

static bool should_change(const struct dl_phdr_info *object, const ElfW(Rela) * relocation,
                          const ElfW(Sym) * symbol, const struct rebinding *rebinding)
{
    const uintptr_t slot = object->dlpi_addr + relocation->r_offset;
    const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, slot);
    if (!segment || !(segment->p_flags & PF_W) || slot % sizeof slot != 0 ||
        contains(object, (uintptr_t)rebinding->from))
        return false;
    const uintptr_t bound = *(const uintptr_t *)slot;
    if (bound == (uintptr_t)rebinding->from) return true;
    /* Until its first call, a slot leads back into its own object. */
    return ELF64_R_TYPE(relocation->r_info) == CALL_SLOT && contains(object, bound) &&
           (symbol->st_shndx == SHN_UNDEF || contains(object, (uintptr_t)rebinding->to));
}

static void rebind_table(const struct dl_phdr_info *object, const struct pass *pass,
                         const ElfW(Rela) * table, size_t first, size_t bytes)
{
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    for (size_t r = first; table && r < bytes / sizeof *table; r++) {
        const uint32_t type = ELF64_R_TYPE(table[r].r_info);
        if (type != CALL_SLOT && type != ADDRESS_SLOT && type != POINTER) continue;
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[r].r_info)];
        const struct rebinding key = {.name = names + symbol->st_name};
        const struct rebinding *found = bsearch(&key, pass->list, pass->count, sizeof key, compare);
        if (found && should_change(object, &table[r], symbol, found))
            fill_slot(object, object->dlpi_addr + table[r].r_offset, found->to);
    }
}

static int rebind_object(struct dl_phdr_info *object, size_t size, void *context)
{
    const struct pass *pass = context;
    (void)size;
    if (object->dlpi_adds != pass->loads) return 1;
    if (pass->within && !contains(object, (uintptr_t)pass->within)) return 0;
    rebind_table(object, pass, dynamic_table(object, DT_JMPREL), 0,
                 dynamic_value(object, DT_PLTRELSZ));
    rebind_table(object, pass, dynamic_table(object, DT_RELA), dynamic_value(object, DT_RELACOUNT),
                 dynamic_value(object, DT_RELASZ));
    return 0;
}

/* An object is listed before it is relocated. dladdr waits for the dlopen that is under way, and
 * the pass starts again if another has begun. */
static void make_pass(struct pass pass)
{
    do {
        Dl_info unused;
        pass.loads = rebind_count_loads();
        dladdr((void *)rebind, &unused);
    } while (dl_iterate_phdr(rebind_object, &pass) != 0);
}

void rebind(const struct rebinding *list, size_t count)
{
    if (count) make_pass((struct pass){.list = list, .count = count});
}

void rebind_within(const void *address, const struct rebinding *rebinding)
{
    make_pass((struct pass){.list = rebinding, .count = 1, .within = address});
}
