/* libclang's two readings of a file: of the preprocessed text, and of the file as written. */
#include "frontend/c/source.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/directives/directives.h"
#include "support/files.h"

static CXTranslationUnit parse(const c_source *source, const char *path, words common, words more,
                               const char *text, unsigned manner)
{
    struct CXUnsavedFile contents = {path, text, text ? strlen(text) : 0};
    words arguments = {0};
    words_join(source->memory, &arguments, common);
    words_join(source->memory, &arguments, more);
    CXTranslationUnit parsed = NULL;
    if (clang_parseTranslationUnit2(source->index, path, arguments.items, arguments.count,
                                    &contents, text != NULL, manner | CXTranslationUnit_KeepGoing,
                                    &parsed) == CXError_Success)
        return parsed;
    complain("libclang cannot read %s with these flags", path);
    return NULL;
}

c_source *source_parse(arena *memory, const c_reading *reading, const char *path,
                       const char *preprocessed_path)
{
    /* Its crash recovery would take over the signals that the workspace needs. */
    setenv("LIBCLANG_DISABLE_CRASH_RECOVERY", "1", 1);
    c_source *source = ARENA_NEW(memory, c_source);
    *source = (c_source){.memory = memory,
                         .index = clang_createIndex(0, 0),
                         .is_gcc = reading->is_gcc,
                         .has_unsigned_bit_fields = reading->has_unsigned_bit_fields,
                         .zeroes_variables = reading->zeroes_variables,
                         .makes_integers_complex = reading->makes_integers_complex,
                         .complex_range = reading->complex_range,
                         .has_gnu_inline = reading->has_gnu_inline,
                         .imports = reading->imports,
                         .tag = reading->tag};
    words plain = {0};
    WORDS_ADD(memory, &plain, "-undef", "-fno-trigraphs");
    const char *text = read_text(memory, preprocessed_path);
    source->text = text ? text : "";
    source->directives =
        read_directives(memory, source->text, reading->has_openmp, reading->has_openacc);
    const char *added = reductions_as_functions(memory, source->directives);
    if (reading->imports && !path)
        added = arena_format(memory, "%s%s", added, stand_ins_for(memory, source->text));
    source->expanded = parse(source, preprocessed_path, reading->arguments, plain,
                             *added ? arena_format(memory, "%s%s", source->text, added) : NULL, 0);
    if (source->expanded) place_directives(source);
    if (source->expanded && !path) return source;
    if (source->expanded)
        source->written = parse(source, path, reading->arguments, reading->written_arguments, NULL,
                                CXTranslationUnit_DetailedPreprocessingRecord);
    if (source->written) return source;
    source_release(source);
    return NULL;
}

void source_release(c_source *source)
{
    source_forget_places(source);
    if (source->expanded) clang_disposeTranslationUnit(source->expanded);
    if (source->written) clang_disposeTranslationUnit(source->written);
    clang_disposeIndex(source->index);
}

const char *source_text(const c_source *source)
{
    return source->text;
}

typedef struct {
    const c_source *source;
    source_files files;
} inclusion_walk;

static void note_inclusion(CXFile included, CXSourceLocation *stack, unsigned depth, void *data)
{
    (void)stack, (void)depth;
    inclusion_walk *walk = data;
    const c_source *source = walk->source;
    source_file file = {.path = take_string(source->memory, clang_getFileName(included)),
                        .is_system = clang_Location_isInSystemHeader(
                            clang_getLocationForOffset(source->written, included, 0))};
    file.text = clang_getFileContents(source->written, included, &file.bytes);
    LIST_PUSH(source->memory, walk->files, file);
}

source_files source_inclusions(const c_source *source)
{
    inclusion_walk walk = {.source = source};
    clang_getInclusions(source->written, note_inclusion, &walk);
    return walk.files;
}
