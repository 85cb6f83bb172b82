/* weftcc's command line. It is a C compiler's, so most of it is only sorted by who may see it. */
#ifndef WEFT_DRIVER_OPTIONS_H
#define WEFT_DRIVER_OPTIONS_H

#include "passes/pipeline.h"

/* Where the run stops. Of several, the last in this list wins. */
typedef enum {
    MODE_LINK,
    MODE_OBJECT,
    MODE_ASSEMBLY,
    MODE_SYNTAX,
    MODE_PREPROCESS,
    MODE_HEADER,
    MODE_FORTRAN,
    MODE_EMIT,
    MODE_VERSION,
    MODE_HELP
} run_mode;

/* The steps that a flag is passed to. */
enum {
    TO_SOURCE = 1 << 0,    /* the user's compiler, on a kernel file */
    TO_SCAN = 1 << 1,      /* the same, listing a file's includes or compiling its launchers */
    TO_PROBE = 1 << 2,     /* the same, listing its own macros and folders */
    TO_READER = 1 << 3,    /* libclang */
    TO_GENERATED = 1 << 4, /* the user's compiler, on the emitters' code */
    TO_MERGE = 1 << 5,     /* the same, naming its linker */
    TO_OFFLOAD = 1 << 6,   /* the same, on OpenMP target code, besides TO_GENERATED */
    TO_WEFTCC = 1 << 7     /* weftcc alone, which keeps it from the link too */
};

typedef struct {
    words text;           /* a flag with its value, or an input */
    const char *name;     /* a flag that weftcc knows: "-I" */
    const char *value;    /* what follows that name */
    unsigned steps;       /* TO_* */
    const char *path;     /* an input */
    const char *language; /* an input: what -x says, or NULL */
} argument;

typedef struct {
    arena *memory;
    words compiler;     /* $WEFT_CC */
    const char *prefix; /* holds bin/weftcc, include/ and lib/ */
    LIST(argument) arguments;
    run_mode mode;
    const char *output;      /* -o */
    const char *emit_target; /* --emit */
    int input_count;
    bool debugging, contracts;
    bool stands_in; /* for `weft wrap`: the build sees neither Weft's headers nor its libraries */
    words line;     /* the arguments as they were given */
    bool has_loops; /* -fweft-loops */
    bool has_vendor_math; /* -fweft-math=fast */
    pass_options passes;
} options;

/* False after a message; or for a stand-in, which leaves a faulty command to the compiler, perhaps
 * without one. */
bool options_read(options *given, arena *memory, int count, char **vector);

/* The flags that kernels take to the link. Tools and paths are left out: those are the link's. */
words options_of_kernels(const options *given);
/* The options for compiling such kernels there. False after a message. */
bool options_for_kernels(options *result, const options *link, words flags);

/* The options for a file without kernels under -fweft-loops. Fast math relaxes its loops. */
options options_for_loops(const options *given);
/* Takes out the compiler's offload flags, and returns them. */
words options_drop_offloading(options *given);

/* Each is OLD=NEW, for the names of files in what a program prints. */
words options_prefix_maps(const options *given);

/* The last flag of that name, or NULL. */
const argument *options_find(const options *given, const char *name);
/* Whether the last of a flag and its opposite is the flag. */
bool options_is_on(const options *given, const char *on, const char *off);
/* Adds the flags that go to a step. */
void options_pass(const options *given, unsigned step, words *command);
/* $WEFT_CC, those flags, and Weft's include folder. */
words options_command(const options *given, unsigned step);
void options_add_weft_headers(const options *given, words *command);
/* Holds the headers that are read in place of the compiler's own. */
const char *reader_folder(const options *given);
bool options_link_statically(const options *given);
/* Whether the passes are to print IR or remarks. */
bool options_show_passes(const options *given);

bool is_offload_flag(const argument *flag);
bool is_fortran_source(const argument *input);
bool is_c_source(const argument *input);
bool is_cplusplus_source(const argument *input);
/* C, C++, or assembly for the C preprocessor. */
bool is_preprocessed(const argument *input);

#endif
