/* Flags also come from $WEFT_CC, from wrappers such as mpicc, and from the compiler's own defaults.
 * So they are read from the command that the compiler gives its own front end, as well as from the
 * user's. What a flag does to macros, layouts and constants needs no entry here: kernels are read
 * from the compiler's preprocessed text, and it checks the rest; see front/assumptions.c. */
#include "driver/meaning.h"

#include <stdlib.h>
#include <string.h>

/* Starts of flags, without any "no-", that leave a correct program's results as they are, or only
 * permit other ones, as fast math does. Each ends in a space. */
static const char harmless[] =
    /* Code generation, linking and hardening */
    "-fpic -fPIC -fpie -fPIE -fplt -fcommon -fvisibility -fsemantic- -ftls- -ffunction- -fdata- "
    "-fstack- -fomit- -fasync -funwind -fexceptions -fnon-call- -fident -fzero- -fharden -fsplit- "
    "-fpatchable- -finstrument- -fxray- -frecord- -frandom-seed -fverbose- -fintegrated- -faddrsig "
    "-fuse- -fdirect-access -fleading- -fgnu- -fkeep- -fmerge- -femit- -fvar-tracking -fcf- -flto "
    "-fprofile -fcoverage -fsanitize -fdebug -fstandalone- -flimit- -feliminate- -fdwarf -fslim- "
    /* Messages, and the preprocessor */
    "-fdiagnostics- -fcolor- -fcaret- -fmessage- -fshow- -fansi- -fspell- -ftabstop -ftrack- "
    "-fpch- -fworking- -fcanonical- -finput-charset -fexec-charset -fwide-exec-charset -fdollars- "
    "-fextended- -ftrigraphs -fbracket- -fmacro- -fopenmp -fopenacc -foffload -fpermissive "
    /* The language, where libclang is told or the result is checked */
    "-fsigned- -funsigned- -fshort- -fpack-struct -fms-extensions -mms-bitfields -mlong-double- "
    "-fwrapv -ftrapv -fstrict- -ftrivial-auto- -frounding-math -fbuiltin -ffreestanding -fhosted "
    "-fasm -fgnu89- -flax- -fsingle-precision- -fsso-struct -ffp-eval- "
    /* Optimisation */
    "-finline -funroll -ftree- -fipa- -floop- -fgraphite -fvect -fslp- -fsimd- -fschedule- -fsched "
    "-falign- -fprefetch- -fpeel- -funswitch- -fgcse -fmodulo- -frename- -fweb -ftracer -fivopts "
    "-fpredictive- -freorder- -foptimize- -fexpensive- -fdelete- -fjump- -fwhole- -fvariable- "
    "-fcaller- -fif- -fguess- -fpartial- -fearly- -fdefer- -fcse- -fpeephole -fira- -ftoplevel- "
    "-fthread- -fcrossjumping -faggressive- -fconserve- -fshrink- -fstore- -fsection- -fssa- "
    "-fdevirtualize -fisolate- -fforward- -fmove- -frerun- -fdce -fdse -fauto- -fbranch- -fcode- "
    /* Floating point */
    "-ffast-math -fmath-errno -ftrapping- -ffinite- -funsafe-math -fassociative- -freciprocal- "
    "-fsignaling- -fcx- -fcomplex- -fexcess- -ffloat-store -ffp-contract -ffp-model -ffp-exception "
    "-fhonor- "
    "-fapprox- -fveclib -fprotect- -mrecip -mveclibabi -mieee- -mfpmath "
    /* Processors */
    "-march -mtune -mcpu -mcmodel -mprefer- -mmmx -msse -mssse -mavx -mfma -mf16c -mbmi -mpopcnt "
    "-mlzcnt -mmovbe -maes -mpclmul -msha -mrd -madx -mcx16 -mxsave -mamx -mgfni -mvaes -mvp -mabm "
    "-mcrc -mevex -mvzeroupper -mred-zone -momit- -mtls- -mindirect- -mfunction- -mretpoline "
    "-mshstk "
    "-mstack -malign- -mbranch -moutline -msve- -mfix- -mgather -mscatter -mharden- -mlittle- "
    "-mabi ";

static bool is_harmless(arena *memory, const char *flag)
{
    if (starts_with(flag + 2, "no-")) flag = arena_format(memory, "%.2s%s", flag, flag + 5);
    for (const char *start = harmless; *start; start = strchr(start, ' ') + 1)
        if (strncmp(flag, start, strcspn(start, " ")) == 0) return true;
    return false;
}

static bool is_language_or_machine_flag(const char *word)
{
    return starts_with(word, "-f") || starts_with(word, "-m");
}

static words users_flags(const options *given, words *unknown)
{
    arena *memory = given->memory;
    words flags = {0};
    FOR_EACH(word, given->compiler) {
        if (is_language_or_machine_flag(*word)) WORDS_ADD(memory, &flags, *word);
    }
    FOR_EACH(flag, given->arguments) {
        const char *word = flag->text.items[0];
        if (flag->path) continue;
        WORDS_ADD(memory, &flags, word);
        if (!*flag->name && is_language_or_machine_flag(word) && !is_harmless(memory, word))
            WORDS_ADD(memory, unknown, word);
    }
    return flags;
}

/* GCC's front end is the program cc1, and Clang's is itself with -cc1. */
static words front_ends_flags(arena *memory, const char *report)
{
    char *rest = arena_format(memory, "%s", report);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (line[0] == ' ' && (strstr(line, "/cc1 ") || strstr(line, " -cc1 ")))
            return words_split(memory, line);
    return (words){0};
}

/* Whether the last of the flag and its opposite is the flag. */
static bool is_on(words flags, const char *on, const char *off)
{
    for (int k = flags.count - 1; k >= 0; k--) {
        if (strcmp(flags.items[k], on) == 0) return true;
        if (strcmp(flags.items[k], off) == 0) return false;
    }
    return false;
}

/* The last flag that starts so, or "". */
static const char *last_with(words flags, const char *start)
{
    for (int k = flags.count - 1; k >= 0; k--)
        if (starts_with(flags.items[k], start)) return flags.items[k];
    return "";
}

static void tell_libclang(meaning *m, arena *memory, words flags)
{
    static const char *const switches[][2] = {{"-fshort-enums", "-fno-short-enums"},
                                              {"-fshort-wchar", "-fno-short-wchar"},
                                              {"-fms-extensions", "-fno-ms-extensions"},
                                              {"-mms-bitfields", "-mno-ms-bitfields"},
                                              {"-trigraphs", "-fno-trigraphs"}};
    for (size_t k = 0; k < sizeof switches / sizeof *switches; k++)
        if (is_on(flags, switches[k][0], switches[k][1]))
            WORDS_ADD(memory, &m->for_libclang, switches[k][0]);
    /* For GCC the flag without a number packs whatever number is given too. */
    const bool packs = m->is_gcc && is_on(flags, "-fpack-struct", "-fno-pack-struct");
    const char *const valued[] = {packs ? "-fpack-struct=1" : last_with(flags, "-fpack-struct="),
                                  last_with(flags, "-mlong-double-")};
    for (size_t k = 0; k < sizeof valued / sizeof *valued; k++)
        if (*valued[k]) WORDS_ADD(memory, &m->for_libclang, valued[k]);
}

static const char *refusal(const meaning *m, words flags, const char *macros)
{
    const char *evaluation = last_with(flags, "-ffp-eval-method=");
    if (m->is_gcc && is_on(flags, "-fsingle-precision-constant", "-fno-single-precision-constant"))
        return "kernels do not follow -fsingle-precision-constant; write constants as 0.5f";
    if (is_on(flags, "-ftrapv", "-fno-trapv"))
        return "kernels do not follow -ftrapv, since a GPU cannot trap; build this file without "
               "it, "
               "and look for overflow with -fsanitize=signed-integer-overflow";
    if (strstr(macros, "#define __FLT_EVAL_METHOD__ 2\n") ||
        strstr(macros, "#define __FLT_EVAL_METHOD__ -1\n") ||
        (*evaluation && !ends_with(evaluation, "=source")))
        return "kernels do not keep extra precision, as -mfpmath=387 and -ffp-eval-method ask; "
               "build this file without them";
    if (ends_with(last_with(flags, "-fsso-struct="), "=big-endian"))
        return "kernels do not follow -fsso-struct=big-endian; build this file without it";
    if (ends_with(last_with(flags, "-mabi="), "=ms"))
        return "launchers cannot call libweft under -mabi=ms; build this file without it";
    return NULL;
}

/* GCC lets its own flag win over fast math, wherever it stands. Clang tells its front end the
 * outcome, from version 18 on. */
static complex_range complex_range_of(const meaning *m, words flags, const char *macros)
{
    const bool is_fast = strstr(macros, "#define __FAST_MATH__ ");
    if (m->is_gcc) {
        if (is_on(flags, "-fcx-fortran-rules", "-fno-cx-fortran-rules")) return COMPLEX_OTHER;
        const bool is_limited = is_on(flags, "-fcx-limited-range", "-fno-cx-limited-range");
        const bool is_full = is_on(flags, "-fno-cx-limited-range", "-fcx-limited-range");
        return is_limited || (is_fast && !is_full) ? COMPLEX_LIMITED : COMPLEX_FULL;
    }
    const char *range = last_with(flags, "-complex-range=");
    if (!*range) return is_fast ? COMPLEX_LIMITED : COMPLEX_FULL;
    if (ends_with(range, "=basic") || ends_with(range, "=limited")) return COMPLEX_LIMITED;
    return ends_with(range, "=full") ? COMPLEX_FULL : COMPLEX_OTHER;
}

static bool is_clang_before(const char *macros, long version)
{
    static const char key[] = "#define __clang_major__ ";
    const char *line = strstr(macros, key);
    return line && strtol(line + strlen(key), NULL, 10) < version;
}

meaning meaning_of_flags(const options *given, const char *macros, const char *report)
{
    arena *memory = given->memory;
    meaning m = {.is_gcc = !strstr(macros, "#define __clang__ ")};
    words flags = users_flags(given, &m.unknown);
    words_join(memory, &flags, front_ends_flags(memory, report));
    /* Wrapping is also right where overflow is undefined, so a doubt is settled in its favour. */
    m.wraps = is_on(flags, "-fwrapv", "-fno-wrapv") ||
              is_on(flags, "-fno-strict-overflow", "-fstrict-overflow");
    m.rounds_dynamically = is_on(flags, "-frounding-math", "-fno-rounding-math");
    m.zeroes_variables = ends_with(last_with(flags, "-ftrivial-auto-var-init="), "=zero");
    for (int k = 0; m.is_gcc && k < flags.count; k++) {
        const char *flag = flags.items[k];
        if (ends_with(flag, "signed-bitfields"))
            m.has_unsigned_bit_fields = starts_with(flag, "-fno-") == !strstr(flag, "unsigned");
    }
    m.complex_range = complex_range_of(&m, flags, macros);
    m.makes_integers_complex = is_clang_before(macros, 19);
    tell_libclang(&m, memory, flags);
    m.refusal = refusal(&m, flags, macros);
    return m;
}
