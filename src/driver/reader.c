/* Sets libclang up for two readings of a file: of the text that the user's compiler preprocessed,
 * and of the file as written. For the second, one probe lists that compiler's macros and include
 * folders, so whatever a flag or a wrapper such as mpicc adds is seen without libclang having to
 * know it. */
#include "driver/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/files.h"

extern const char weft_gcc_prelude[];

static const char *standard_flag(arena *memory, const char *macros)
{
    static const char key[] = "#define __STDC_VERSION__ ";
    const char *line = strstr(macros, key);
    const long version = line ? strtol(line + strlen(key), NULL, 10) : 0;
    const char *year = version > 201710    ? "2x"
                       : version > 201112  ? "17"
                       : version > 199901  ? "11"
                       : version == 199901 ? "99"
                                           : "89";
    return arena_format(memory, "-std=%s%s",
                        strstr(macros, "#define __STRICT_ANSI__ ") ? "c" : "gnu", year);
}

/* libclang keeps its own value of a macro that it defines, since many name its built-in types. The
 * compiler's identity is the exception. */
static bool write_macros(const char *path, char *macros)
{
    FILE *out = fopen(path, "we");
    if (!out) return complain("cannot write %s: %m", path);
    fputs("#undef __GNUC__\n#undef __GNUC_MINOR__\n#undef __GNUC_PATCHLEVEL__\n#undef __clang__\n"
          "#undef __clang_major__\n#undef __clang_minor__\n#undef __clang_patchlevel__\n"
          "#undef __clang_version__\n#undef __llvm__\n#undef __VERSION__\n",
          out);
    for (char *line; (line = strsep(&macros, "\n"));) {
        if (!starts_with(line, "#define ")) continue;
        const char *name = line + strlen("#define ");
        fprintf(out, "#ifndef %.*s\n%s\n#endif\n", (int)strcspn(name, " ("), name, line);
    }
    fputs("#undef _FORTIFY_SOURCE\n", out);
    return fclose(out) == 0 || complain("cannot write %s: %m", path);
}

static bool is_named_by_user(const options *given, const char *folder)
{
    FOR_EACH(flag, given->arguments) {
        const bool names_folder = !strcmp(flag->name, "-I") || !strcmp(flag->name, "-iquote");
        if (names_folder && is_same_file(flag->value, folder)) return true;
    }
    return false;
}

static bool holds(const options *given, const char *folder, const char *name)
{
    return is_regular_file(arena_format(given->memory, "%s/%s", folder, name));
}

/* In the probe's report, the search path is the lines that hold a space and a folder. libclang's
 * own <stddef.h> and the like take the place of the compiler's, which come last, for <omp.h>. What
 * -isystem or a wrapper adds counts as the user's, so that the header gives its files' paths. */
static void add_folders(const options *given, char *report, words *arguments)
{
    const char *compilers_own = NULL;
    for (char *line; (line = strsep(&report, "\n"));) {
        const char *folder = line + 1;
        if (line[0] != ' ' || !is_special_file(folder) || is_named_by_user(given, folder)) continue;
        if (compilers_own)
            WORDS_ADD(given->memory, arguments, "-idirafter", folder);
        else if (holds(given, folder, "stdarg.h"))
            compilers_own = folder;
        else if (holds(given, folder, "stdio.h") || holds(given, folder, "weft/kernel.h"))
            WORDS_ADD(given->memory, arguments, "-isystem", folder);
        else
            WORDS_ADD(given->memory, arguments, "-I", folder);
    }
    if (compilers_own) WORDS_ADD(given->memory, arguments, "-idirafter", compilers_own);
}

/* A cross compiler's types and layouts are not those of libclang's host. */
static void adopt_target(reader *clang, arena *memory, const char *macros)
{
    clang->has_64_bit_pointers = strstr(macros, "#define __SIZEOF_POINTER__ 8");
    clang->is_x86_64 = strstr(macros, "#define __x86_64__ ");
    if (clang->is_x86_64) WORDS_ADD(memory, &clang->reading.arguments, "--target=x86_64-linux-gnu");
    if (strstr(macros, "#define __AARCH64EL__ "))
        WORDS_ADD(memory, &clang->reading.arguments, "--target=aarch64-linux-gnu");
    WORDS_ADD(memory, &clang->reading.arguments,
              strstr(macros, "#define __CHAR_UNSIGNED__ ") ? "-funsigned-char" : "-fsigned-char");
}

/* The usual cause is a wrong flag, and the compiler's own words for that are lost in its report. */
static bool explain_failure(workspace *space, job probe)
{
    probe.command.count--;
    probe.errors = NULL;
    if (!workspace_run_all(space, (jobs){&probe, 1, 1}) || probe.status) return false;
    return complain("%s does not list its include folders; WEFT_CC must take the flags of GCC",
                    probe.command.items[0]);
}

bool reader_open(reader *clang, const options *given, workspace *space)
{
    arena *memory = given->memory;
    job probe = {.command = options_command(given, TO_PROBE),
                 .output = workspace_file(space, "probe.out"),
                 .errors = workspace_file(space, "probe.log")};
    /* Spack's wrapper takes -v for a question about the version, and then adds none of its flags.
     */
    WORDS_ADD(memory, &probe.command, "-w", "-E", "-dM", "-x", "c", "/dev/null", "--verbose");
    if (!workspace_run_all(space, (jobs){&probe, 1, 1})) return false;
    char *macros = read_text(memory, probe.output), *report = read_text(memory, probe.errors);
    if (probe.status || !macros || !report) return explain_failure(space, probe);

    clang->flags = meaning_of_flags(given, macros, report);
    clang->is_fortified = strstr(macros, "#define _FORTIFY_SOURCE ");
    clang->reading = (c_reading){.is_gcc = clang->flags.is_gcc,
                                 .has_unsigned_bit_fields = clang->flags.has_unsigned_bit_fields,
                                 .zeroes_variables = clang->flags.zeroes_variables,
                                 .makes_integers_complex = clang->flags.makes_integers_complex,
                                 .complex_range = clang->flags.complex_range,
                                 .has_gnu_inline = strstr(macros, "#define __GNUC_GNU_INLINE__ "),
                                 .has_openmp = strstr(macros, "#define _OPENMP "),
                                 .has_openacc = strstr(macros, "#define _OPENACC "),
                                 .imports = given->has_loops};
    const char *predefined = workspace_file(space, "macros.h");
    const char *prelude = workspace_file(space, "prelude.h");
    words *arguments = &clang->reading.arguments, *written = &clang->reading.written_arguments;
    WORDS_ADD(memory, arguments, "-x", "c", standard_flag(memory, macros), "-nostdlibinc",
              "-ferror-limit=0", "-fno-spell-checking", "-fbracket-depth=1024", "-Wno-everything",
              "-include", prelude);
    adopt_target(clang, memory, macros);
    words_join(memory, arguments, clang->flags.for_libclang);
    WORDS_ADD(memory, written, "-DWEFT_FRONT_END_", "-include", predefined, "-isystem",
              reader_folder(given));
    options_pass(given, TO_READER, written);
    add_folders(given, report, written);
    return write_text(prelude, clang->flags.is_gcc ? weft_gcc_prelude : "") &&
           write_macros(predefined, macros);
}
