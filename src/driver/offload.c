/* Compiles and links the code for omp-target. The flags are the compiler's own, so they tell GCC
 * from Clang. */
#include "driver/offload.h"

#include <stdlib.h>
#include <string.h>

#include "support/files.h"

static bool has_openmp(const options *given)
{
    bool is_on = false;
    FOR_EACH(flag, given->arguments) {
        if (strcmp(flag->name, "-fno-openmp") == 0) is_on = false;
        if (strcmp(flag->name, "-fopenmp") == 0 || strcmp(flag->name, "-fopenmp=") == 0)
            is_on = true;
    }
    return is_on;
}

static bool asks_gcc(const options *given)
{
    const argument *targets = options_find(given, "-foffload=");
    return targets ? strcmp(targets->value, "disable") != 0
                   : options_find(given, "-foffload-options=") != NULL;
}

static bool is_for_host(const options *given)
{
    const argument *targets = options_find(given, "-fopenmp-targets=");
    return targets && ends_with(targets->value, "-linux-gnu") && !strchr(targets->value, ',');
}

bool offload_is_wanted(const options *given)
{
    return has_openmp(given) && (asks_gcc(given) || options_find(given, "-fopenmp-targets=") ||
                                 options_find(given, "--offload-arch="));
}

/* GCC compiles for the device while it links, and finds its options in the object. It cannot harden
 * or sanitize that code. It would turn pow into a product, which could then be fused with a sum. */
void offload_add_flags(const options *given, words *command)
{
    arena *memory = given->memory;
    options_pass(given, TO_OFFLOAD, command);
    WORDS_ADD(memory, command, "-fno-sanitize=all", "-fno-stack-protector", "-fcf-protection=none");
    if (asks_gcc(given))
        WORDS_ADD(memory, command, "-U_FORTIFY_SOURCE", "-fno-builtin-printf", "-fno-builtin-pow",
                  "-fno-builtin-powf", "-foffload-options=-lm");
    if (!is_for_host(given)) return;
    /* The device is the host. Clang 14's OpenMP pass takes a store through `c ? &a : &b` for a
     * store to both, and only a GPU needs that pass. Told that items are independent, the
     * vectoriser would reorder one item's accesses to interleave them. */
    WORDS_ADD(memory, command, "-mllvm", "-openmp-opt-disable", "-mllvm",
              "-enable-interleaved-mem-accesses=false", "-DWEFT_KEEPS_ORDER_IN_VECTORS");
}

/* ---- Clang links device code with the program, and may skip what lies in a static library. Its
 * OpenMP library then ends the process. Generated code needs nothing from other files, so it is
 * linked here, and registers itself. GCC's link finds all code. ---- */

typedef struct {
    const options *given;
    workspace *space;
    const char *object;
} device_link;

static words bundle_names(arena *memory, const char *object)
{
    words names = {0};
    FILE *in = fopen(object, "rb");
    char *piece = NULL;
    size_t capacity = 0;
    while (in && getdelim(&piece, &capacity, '\0', in) > 0)
        if (starts_with(piece, "__CLANG_OFFLOAD_BUNDLE__openmp-"))
            WORDS_ADD(memory, &names, arena_format(memory, "%s", piece));
    free(piece);
    if (in) fclose(in);
    return names;
}

static bool run(const device_link *l, words command, const char *const *more)
{
    words_add(l->given->memory, &command, more);
    return workspace_run(l->space, command) == 0;
}

#define RUN(...) run(l, (words){0}, (const char *[]){__VA_ARGS__, NULL})
#define RUN_COMPILER(step, ...) \
    run(l, options_command(l->given, step), (const char *[]){__VA_ARGS__, NULL})

/* The padding keeps these entries from starting where the program's do, if it has none:
 * libomptarget tells images apart by that address. */
static const char bounds_script[] =
    "SECTIONS {\n"
    "  .data.weft_entries 0 : ALIGN(8) {\n"
    "    QUAD(0) weft_own_entries = .; *(omp_offloading_entries) weft_own_entries_end = .; "
    "QUAD(0)\n"
    "  }\n"
    "  .rodata.weft_image 0 : ALIGN(16) {\n"
    "    weft_own_image = .; *(.weft_image) weft_own_image_end = .;\n"
    "  }\n"
    "}\n";

/* Clang 14 and earlier keep the device's object in a section. The host's image is a library. */
static bool link_bundle(const device_link *l, const char *linker, words bundles)
{
    arena *memory = l->given->memory;
    FOR_EACH(name, bundles) {
        if (bundles.count > 1 || !strstr(*name, "-linux"))
            return complain(
                "this Clang can offload kernels only to the host; a GPU needs Clang 16 or later");
    }
    const char *code = workspace_file(l->space, "device.o"),
               *image = workspace_file(l->space, "image.so");
    const char *host = workspace_file(l->space, "host.o"),
               *script = workspace_file(l->space, "bounds.ld");
    const char *registration = workspace_file(l->space, "registration.o");
    return RUN("objcopy", "--dump-section", arena_format(memory, "%s=%s", bundles.items[0], code),
               l->object) &&
           RUN_COMPILER(TO_MERGE, "-shared", "-fopenmp", "-Wl,-Bsymbolic", code, "-lm", "-o",
                        image) &&
           RUN("objcopy", "--remove-section=__CLANG_OFFLOAD_BUNDLE__*", "--add-section",
               arena_format(memory, ".weft_image=%s", image), "--set-section-flags",
               ".weft_image=alloc,load,readonly,data", l->object, host) &&
           RUN_COMPILER(TO_GENERATED, "-w", "-fPIC", "-fno-lto", "-g0", "-c", "-x", "c",
                        arena_format(memory, "%s/include/weft/detail/image.h", l->given->prefix),
                        "-o", registration) &&
           write_text(script, bounds_script) &&
           RUN(linker, "-r", "-T", script, "-o", l->object, host, registration) &&
           RUN("objcopy", "--wildcard", "--localize-symbol=weft_own_*", l->object);
}

/* From version 19, Clang does all that under -r. */
static bool link_relocatably(const device_link *l)
{
    arena *memory = l->given->memory;
    const char *linked = workspace_file(l->space, "linked.o");
    words command = options_command(l->given, TO_MERGE);
    options_pass(l->given, TO_OFFLOAD, &command);
    WORDS_ADD(memory, &command, "-w", l->given->debugging ? "-O0" : "-O2");
    if (is_for_host(l->given))
        WORDS_ADD(memory, &command, "-Xoffload-linker", "-fopenmp", "-Xoffload-linker", "-lm");
    if (!run(l, command, (const char *[]){"-r", l->object, "-o", linked, NULL})) return false;
    return rename(linked, l->object) == 0 || complain("cannot write %s: %m", l->object);
}

static int clang_version(const device_link *l)
{
    job query = {.command = options_command(l->given, TO_MERGE),
                 .output = workspace_file(l->space, "version")};
    WORDS_ADD(l->given->memory, &query.command, "-w", "-E", "-dM", "-x", "c", "/dev/null");
    if (!workspace_run_all(l->space, (jobs){&query, 1, 1}) || query.status) return 0;
    static const char key[] = "#define __clang_major__ ";
    const char *macros = read_text(l->given->memory, query.output);
    const char *line = macros ? strstr(macros, key) : NULL;
    return line ? (int)strtol(line + strlen(key), NULL, 10) : 0;
}

bool offload_link_device_code(const options *given, workspace *space, const char *linker,
                              const char *object)
{
    const device_link l = {given, space, object};
    if (asks_gcc(given)) return true;
    const words bundles = bundle_names(given->memory, object);
    if (bundles.count) return link_bundle(&l, linker, bundles);
    return clang_version(&l) < 19 || link_relocatably(&l);
}
