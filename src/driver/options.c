/* Sorts the command line. A flag that the table lacks describes the user's own code: it goes
 * wherever that code is compiled, and never to the generated code. meaning.c finds those that
 * kernels must follow. */
#include "driver/options.h"

#include <stdlib.h>
#include <string.h>

#include "support/files.h"

enum { DEEPEST_RESPONSE_FILE = 32 };

typedef enum {
    ALONE,  /* the whole word */
    PREFIX, /* the start of a word */
    VALUE,  /* the same, or the whole word with its value in the next */
    PAIR,   /* the whole word, with its value in the next */
    LEAD    /* the start of a word, with its value in the next */
} flag_form;

enum {
    USERS_CODE = TO_SOURCE | TO_SCAN | TO_PROBE,
    MEANING = USERS_CODE | TO_READER,
    ALL_CODE = USERS_CODE | TO_GENERATED,
    TOOLS = ALL_CODE | TO_MERGE
};

/* The first row with a match counts. */
static const struct flag_row {
    flag_form form;
    unsigned steps;
    const char *names; /* each ends in a space */
} rows[] = {
    /* Modes, and the linker's flags. */
    {ALONE, 0, "-c -S -E -M -MM -fsyntax-only --header --version --help -r -s -pie -no-pie "},
    {ALONE, 0, "--fortran -rdynamic -nostdlib -nostartfiles -nodefaultlibs -static -static-pie "},
    {PREFIX, 0, "--emit= -Wl, -shared -static- -fuse-ld= "},
    {PREFIX, TO_WEFTCC, "--passes= --dump-after= --skip-pass= --verify-ir -fweft-remarks "},
    {ALONE, TO_WEFTCC, "-fweft-loops -fno-weft-loops "},
    {PREFIX, TO_WEFTCC, "-fweft-math= "},
    {VALUE, 0, "-o -x -l -L -T "},
    {PAIR, 0, "-Xlinker -u -z -e -rpath "},
    /* Flags that report, or that leave more files behind. */
    {ALONE, TO_SOURCE, "-MD -MMD -MP -MG -v -### -H -P -C -CC -dM -dD -w -Q -p -pg "},
    {VALUE, TO_SOURCE, "-MF -MT -MQ -MJ "},
    {PAIR, TO_SOURCE, "-aux-info -dumpbase -dumpbase-ext -dumpdir --serialize-diagnostics "},
    {PREFIX, TO_SOURCE, "-Wp,-M --coverage -ftest-coverage -fprofile -fcoverage -gsplit-dwarf "},
    {PREFIX, TO_SOURCE, "-save-temps -fstack-usage -fdump- -fopt-info -ftime- -fcallgraph-info "},
    {PREFIX, TO_SOURCE, "-flto -ffat-lto -fanalyzer -fsave-optimization -Rpass -Wa,-a -pedantic "},
    {PREFIX, TO_SOURCE, "-fdiagnostics- -fmax-errors= -ferror-limit= -fcolor- -fmessage-length= "},
    {PREFIX, USERS_CODE, "-Wp, "},
    {PREFIX, ALL_CODE, "-Wa, "},
    {PREFIX, TO_SOURCE, "-W "},
    /* Offloading, and what else shapes the code for omp-target. */
    {PREFIX, TO_SOURCE | TO_OFFLOAD, "-foffload= -foffload-options= -fopenmp-targets= "},
    {PREFIX, TO_SOURCE | TO_OFFLOAD, "--offload-arch= --offload- --no-offload- -foffload- -nogpu "},
    {PREFIX, TO_SOURCE | TO_OFFLOAD, "--cuda- --ptxas-path= --rocm- --libomptarget- "},
    {PREFIX, TO_SOURCE | TO_OFFLOAD, "-fopenmp-target- -fopenmp-cuda- -fopenmp-assume- "},
    {LEAD, TO_SOURCE | TO_OFFLOAD, "-Xopenmp-target -Xarch_device -Xcuda-ptxas "},
    {LEAD, 0, "-Xoffload-linker "},
    {ALONE, USERS_CODE | TO_OFFLOAD, "-fopenmp -fno-openmp -fopenmp-new-driver "},
    {PREFIX, USERS_CODE | TO_OFFLOAD, "-fopenmp= -march= -mcpu= -mtune= "},
    /* What the source includes. Macros, the standard and the sign of char reach libclang through
     * the probe. */
    {PAIR, TO_SOURCE | TO_SCAN, "-include-pch "},
    {VALUE, MEANING & ~TO_PROBE, "-include -imacros "},
    {VALUE, MEANING, "-I -iquote -U "},
    {VALUE, USERS_CODE, "-D -isystem -idirafter -iprefix -iwithprefixbefore -iwithprefix "},
    {PAIR, USERS_CODE, "-Xpreprocessor -Xclang -mllvm -imultilib --param -A -wrapper "},
    {PAIR, USERS_CODE, "-specs --specs --std --config -resource-dir -ivfsoverlay -cxx-isystem "},
    {PAIR, USERS_CODE, "-imultiarch -iframework -iwithsysroot -Xanalyzer "},
    {ALONE, USERS_CODE, "-ffreestanding "},
    {PREFIX, USERS_CODE, "-O -ffp-contract= "},
    {VALUE, USERS_CODE, "-J -fintrinsic-modules-path "},
    /* The machine, the tools, and what debuggers, sanitizers and hardening need of every object. */
    {ALONE, TOOLS | TO_READER, "-m32 -m64 "},
    {PREFIX, TOOLS | TO_READER, "--target= "},
    {PAIR, TOOLS | TO_READER, "-target "},
    {VALUE, TOOLS, "--sysroot -isysroot -B --gcc-toolchain "},
    {PREFIX, ALL_CODE, "-ffile-prefix-map= -fmacro-prefix-map= "},
    {PREFIX, ALL_CODE, "-g -fsanitize -fno-sanitize -fdebug- -fcf-protection -mbranch-protection "},
    {PREFIX, ALL_CODE, "-fno-omit-frame-pointer -mcmodel= "},
    {PAIR, ALL_CODE, "-Xassembler "},
};

static const struct {
    const char *name;
    run_mode mode;
} modes[] = {
    {"-c", MODE_OBJECT},       {"-S", MODE_ASSEMBLY},       {"-fsyntax-only", MODE_SYNTAX},
    {"-E", MODE_PREPROCESS},   {"-M", MODE_PREPROCESS},     {"-MM", MODE_PREPROCESS},
    {"--header", MODE_HEADER}, {"--emit=", MODE_EMIT},      {"--version", MODE_VERSION},
    {"--help", MODE_HELP},     {"--fortran", MODE_FORTRAN},
};

/* GCC's long spellings. A value follows an = or is the next word. */
static const char *const synonyms[][2] = {
    {"--output", "-o"},        {"--compile", "-c"},
    {"--assemble", "-S"},      {"--preprocess", "-E"},
    {"--language", "-x"},      {"--include-directory", "-I"},
    {"--define-macro", "-D"},  {"--undefine-macro", "-U"},
    {"--include", "-include"}, {"--library-directory", "-L"},
    {"--optimize", "-O"},      {"--debug", "-g"},
    {"--shared", "-shared"},
};

static const char *short_spelling(arena *memory, const char *word)
{
    for (size_t k = 0; k < sizeof synonyms / sizeof *synonyms; k++) {
        if (!starts_with(word, synonyms[k][0])) continue;
        const char *rest = word + strlen(synonyms[k][0]);
        if (*rest == '=') return arena_format(memory, "%s%s", synonyms[k][1], rest + 1);
        if (!*rest) return synonyms[k][1];
    }
    return word;
}

/* Gives the flag its name, value and steps. Returns whether its value is the next word. */
static bool classify(arena *memory, const char *word, argument *flag)
{
    flag->steps = USERS_CODE;
    for (const struct flag_row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        for (const char *name = row->names; *name; name = strchr(name, ' ') + 1) {
            const size_t length = strcspn(name, " ");
            if (strncmp(word, name, length) != 0) continue;
            if (word[length] && (row->form == ALONE || row->form == PAIR)) continue;
            flag->name = arena_format(memory, "%.*s", (int)length, name);
            flag->value = word + length;
            flag->steps = row->steps;
            return row->form == LEAD ||
                   (!word[length] && (row->form == VALUE || row->form == PAIR));
        }
    }
    return false;
}

/* As in cc, @NAME stays a word when there is no such file. */
static bool expand(arena *memory, const char *word, int depth, words *line)
{
    const char *text = word[0] == '@' ? read_text(memory, word + 1) : NULL;
    if (!text) {
        WORDS_ADD(memory, line, word);
        return true;
    }
    if (depth == DEEPEST_RESPONSE_FILE)
        return complain("the response file %s includes itself", word + 1);
    const words inner = words_split(memory, starts_with(text, "\xef\xbb\xbf") ? text + 3 : text);
    FOR_EACH(each, inner) {
        if (!expand(memory, *each, depth + 1, line)) return false;
    }
    return true;
}

static bool read_arguments(options *given, words line)
{
    const char *language = NULL;
    const bool is_cplusplus = given->stands_in && strstr(path_name(given->compiler.items[0]), "++");
    for (int k = 0; k < line.count; k++) {
        const char *word = short_spelling(given->memory, line.items[k]);
        argument next = {.name = ""};
        WORDS_ADD(given->memory, &next.text, word);
        if (word[0] != '-' || !word[1]) {
            next.path = word;
            next.language = !language && is_cplusplus && ends_with(word, ".c") ? "c++" : language;
            given->input_count++;
        } else if (classify(given->memory, word, &next)) {
            if (++k == line.count)
                return !given->stands_in && complain("%s needs a value after it", word);
            next.value = line.items[k];
            WORDS_ADD(given->memory, &next.text, next.value);
        }
        if (next.value && strcmp(next.name, "-x") == 0)
            language = strcmp(next.value, "none") != 0 ? next.value : NULL;
        LIST_PUSH(given->memory, given->arguments, next);
    }
    return true;
}

static const char *value_of(const options *given, const char *name, const char *otherwise)
{
    const argument *flag = options_find(given, name);
    return flag ? flag->value : otherwise;
}

/* --compiler-words=N, and the N words after it, as a build tool gives them to a launcher. */
static bool take_compiler(options *given, int *count, char ***vector)
{
    static const char flag[] = "--compiler-words=";
    if (*count < 2 || !starts_with((*vector)[1], flag)) return true;
    char *end;
    const long length = strtol((*vector)[1] + strlen(flag), &end, 10);
    if (*end || length < 1 || length > *count - 2)
        return complain("%s must be followed by that many words", (*vector)[1]);
    for (int k = 0; k < length; k++) WORDS_ADD(given->memory, &given->compiler, (*vector)[2 + k]);
    *count -= (int)length + 1;
    *vector += length + 1;
    return true;
}

static bool find_tools(options *given, bool is_fortran)
{
    const char *compiler = given->compiler.count ? NULL
                           : is_fortran          ? getenv("WEFT_FC")
                                                 : getenv("WEFT_CC");
    if (compiler && strchr(compiler, '/') && is_regular_file(compiler))
        WORDS_ADD(given->memory, &given->compiler, compiler);
    else if (compiler)
        given->compiler = words_split(given->memory, compiler);
    if (!given->compiler.count)
        WORDS_ADD(given->memory, &given->compiler, is_fortran ? "gfortran" : "cc");

    given->prefix = own_prefix(given->memory, 2);
    return *given->prefix ||
           complain("cannot find where weftcc is installed: /proc is not mounted");
}

static bool read_pass_options(options *given)
{
    given->passes.prints_only = given->emit_target && strcmp(given->emit_target, "ir") == 0;
    if (options_find(given, "--passes=") && !given->passes.prints_only)
        return complain("--passes= goes with --emit=ir");
    const char *fault = pass_options_from_environment(given->memory, &given->passes);
    FOR_EACH(flag, given->arguments) {
        const bool is_for_passes = !strcmp(flag->name, "--dump-after=") ||
                                   !strcmp(flag->name, "--skip-pass=") ||
                                   !strcmp(flag->name, "--verify-ir");
        if (!fault && is_for_passes)
            fault = pass_options_add(given->memory, &given->passes, flag->text.items[0]);
    }
    return !fault || complain("%s", fault);
}

bool options_read(options *given, arena *memory, int count, char **vector)
{
    *given = (options){.memory = memory};
    const bool is_fortran = !strcmp(path_name(vector[0]), "weftfc");
    words line = {0};
    for (; count > 1 && !strcmp(vector[1], "-fweft-loops"); count--, vector++)
        WORDS_ADD(memory, &line, vector[1]);
    given->stands_in = count > 2 && !strcmp(vector[1], "--stand-in");
    count -= given->stands_in;
    vector += given->stands_in;
    if (!take_compiler(given, &count, &vector) || !find_tools(given, is_fortran)) return false;
    words_add(memory, &given->line, (const char *const *)vector + 1);
    if (given->stands_in || is_fortran) WORDS_ADD(memory, &line, "-fweft-loops");
    for (int k = 1; k < count; k++)
        if (!expand(memory, vector[k], 0, &line)) return false;
    if (!read_arguments(given, line)) return false;

    for (size_t k = 0; k < sizeof modes / sizeof *modes; k++)
        if (options_find(given, modes[k].name)) given->mode = modes[k].mode;
    if (given->stands_in && given->mode > MODE_PREPROCESS) return false;
    given->output = value_of(given, "-o", NULL);
    given->emit_target = value_of(given, "--emit=", NULL);
    const char *level = value_of(given, "-O", "2");
    given->debugging = strcmp(level, "0") == 0 || strcmp(level, "g") == 0;
    given->contracts = strcmp(value_of(given, "-ffp-contract=", "off"), "fast") == 0;
    const argument *on = options_find(given, "-fweft-loops"),
                   *off = options_find(given, "-fno-weft-loops");
    given->has_loops = on && (!off || off < on);
    const char *math = value_of(given, "-fweft-math=", "rounded");
    given->has_vendor_math = strcmp(math, "fast") == 0;
    if (!given->has_vendor_math && strcmp(math, "rounded") != 0)
        return complain("-fweft-math= takes rounded or fast, not \"%s\"", math);
    return read_pass_options(given);
}

static bool names_a_file(const argument *flag)
{
    const char *word = flag->text.items[0];
    return strstr(word, "-map=") || strstr(word, "list=") || strstr(word, "-dir=");
}

words options_of_kernels(const options *given)
{
    words flags = {0};
    FOR_EACH(flag, given->arguments) {
        if (flag->steps & (TO_GENERATED | TO_OFFLOAD) && !(flag->steps & TO_MERGE) &&
            !names_a_file(flag))
            words_join(given->memory, &flags, flag->text);
    }
    return flags;
}

bool options_for_kernels(options *result, const options *link, words flags)
{
    *result = *link;
    result->arguments = (__typeof__(result->arguments)){0};
    FOR_EACH(flag, link->arguments) {
        if (flag->steps & TO_MERGE || (flag->steps & TO_GENERATED && names_a_file(flag)))
            LIST_PUSH(link->memory, result->arguments, *flag);
    }
    return read_arguments(result, flags);
}

/* -Ofast counts only as the last level. */
static bool has_fast_math(const options *given)
{
    bool is_fast = !strcmp(value_of(given, "-O", ""), "fast");
    FOR_EACH(flag, given->arguments) {
        const char *word = flag->text.items[0];
        if (!strcmp(word, "-ffast-math") || !strcmp(word, "-ffp-model=fast")) is_fast = true;
        if (!strcmp(word, "-fno-fast-math")) is_fast = false;
    }
    return is_fast;
}

options options_for_loops(const options *given)
{
    options relaxed = *given;
    if (!has_fast_math(given)) return relaxed;
    relaxed.contracts |= !options_find(given, "-ffp-contract=");
    relaxed.has_vendor_math |= !options_find(given, "-fweft-math=");
    return relaxed;
}

words options_drop_offloading(options *given)
{
    const __typeof__(given->arguments) all = given->arguments;
    words dropped = {0};
    given->arguments = (__typeof__(given->arguments)){0};
    FOR_EACH(flag, all) {
        if (is_offload_flag(flag))
            words_join(given->memory, &dropped, flag->text);
        else
            LIST_PUSH(given->memory, given->arguments, *flag);
    }
    return dropped;
}

words options_prefix_maps(const options *given)
{
    words maps = {0};
    FOR_EACH(flag, given->arguments)
        if (!strcmp(flag->name, "-ffile-prefix-map=") || !strcmp(flag->name, "-fmacro-prefix-map="))
            WORDS_ADD(given->memory, &maps, flag->value);
    return maps;
}

bool options_is_on(const options *given, const char *on, const char *off)
{
    bool is_on = false;
    FOR_EACH(flag, given->arguments) {
        if (starts_with(flag->text.items[0], on)) is_on = true;
        if (!strcmp(flag->text.items[0], off)) is_on = false;
    }
    return is_on;
}

const argument *options_find(const options *given, const char *name)
{
    const argument *last = NULL;
    FOR_EACH(flag, given->arguments) {
        if (strcmp(flag->name, name) == 0) last = flag;
    }
    return last;
}

void options_pass(const options *given, unsigned step, words *command)
{
    FOR_EACH(flag, given->arguments) {
        if (flag->steps & step) words_join(given->memory, command, flag->text);
    }
}

static void add_include_folder(const options *given, words *command)
{
    /* Naming /usr/include again would move it ahead of the C++ library's headers. */
    const char *folder = arena_format(given->memory, "%s/include", given->prefix);
    if (!is_same_file(folder, "/usr/include"))
        WORDS_ADD(given->memory, command, "-isystem", folder);
}

void options_add_weft_headers(const options *given, words *command)
{
    if (!given->stands_in) add_include_folder(given, command);
}

const char *reader_folder(const options *given)
{
    return arena_format(given->memory, "%s/include/weft/detail/reader", given->prefix);
}

words options_command(const options *given, unsigned step)
{
    words command = {0};
    words_join(given->memory, &command, given->compiler);
    options_pass(given, step, &command);
    if (step == TO_GENERATED)
        add_include_folder(given, &command);
    else if (step != TO_MERGE)
        options_add_weft_headers(given, &command);
    return command;
}

bool options_link_statically(const options *given)
{
    return options_find(given, "-static") || options_find(given, "-static-pie");
}

bool options_show_passes(const options *given)
{
    return given->passes.dumps.count || options_find(given, "-fweft-remarks");
}

bool is_offload_flag(const argument *flag)
{
    return flag->steps == (TO_SOURCE | TO_OFFLOAD);
}

bool is_fortran_source(const argument *input)
{
    static const char *const suffixes[] = {".f",   ".for", ".ftn", ".fpp",
                                           ".f90", ".f95", ".f03", ".f08"};
    if (input->language)
        return starts_with(input->language, "f77") || starts_with(input->language, "f95");
    const char *dot = input->path ? strrchr(input->path, '.') : NULL;
    for (size_t k = 0; dot && k < sizeof suffixes / sizeof *suffixes; k++)
        if (strcasecmp(dot, suffixes[k]) == 0) return true;
    return false;
}

bool is_c_source(const argument *input)
{
    if (!input->path) return false;
    return input->language ? strcmp(input->language, "c") == 0 : ends_with(input->path, ".c");
}

bool is_cplusplus_source(const argument *input)
{
    static const char *const suffixes[] = {".cc", ".cp", ".cxx", ".cpp", ".CPP", ".C", ".c++"};
    if (input->language) return strcmp(input->language, "c++") == 0;
    for (size_t k = 0; input->path && k < sizeof suffixes / sizeof *suffixes; k++)
        if (ends_with(input->path, suffixes[k])) return true;
    return false;
}

bool is_preprocessed(const argument *input)
{
    static const char *const suffixes[] = {".c", ".h", ".hh", ".hpp", ".S", ".sx"};
    if (input->language) return input->language[0] == 'c' || ends_with(input->language, "-cpp");
    for (size_t k = 0; input->path && k < sizeof suffixes / sizeof *suffixes; k++)
        if (ends_with(input->path, suffixes[k])) return true;
    return is_cplusplus_source(input);
}
