/* weftcc: a C compiler wrapper that also builds kernels. options.c sorts the command line, build.c
 * stands in for cc, and kernel_file.c runs the front end and the passes on each file with kernels.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver/build.h"
#include "driver/stack.h"
#include "support/files.h"

static const char usage[] =
    "Usage: weftcc [FLAG]... FILE...\n"
    "Compiles and links as cc does, and builds the Weft kernels in C files.\n"
    "\n"
    "  weftcc -O2 main.c heat.c -o heat     build a program\n"
    "  weftcc -O2 -c heat.c -o obj/heat.o   build an object, and obj/heat.weft.h beside it\n"
    "\n"
    "  --header FILE [-o PATH]    write the header of launchers alone, if it has changed\n"
    "  --fortran FILE [-o PATH]   write a Fortran module of launchers, if it has changed\n"
    "  --emit=TARGET FILE         print the ir, or the code for cpu, cuda, opencl or omp-target\n"
    "  --passes=LIST              with --emit=ir: run these passes or stages first\n"
    "  --dump-after=LIST          print the IR after these passes, or after all\n"
    "  --skip-pass=LIST           leave these passes out\n"
    "  --verify-ir                check the IR after each pass\n"
    "  -fweft-loops               run OpenMP and OpenACC loops on any device, as `weft wrap` "
    "does;\n"
    "                             let kernels call other files, and use any memory of the program\n"
    "  -fno-weft-loops            turn that off again\n"
    "  -fweft-remarks             say which lines keep a loop from being vector code\n"
    "  -O0, -Og                   keep kernels' CPU code as written, for a debugger\n"
    "  -ffp-contract=fast         let kernels fuse multiplications and additions\n"
    "  -fweft-math=fast           take exp, sin and their kin from each device's vendor\n"
    "  -fopenmp OFFLOAD-FLAGS     build for omp-target too: -foffload=, --offload-arch= and so on\n"
    "  --compiler-words=N WORD... as a build tool's launcher: these words are the compiler\n"
    "  --help, --version\n"
    "\n"
    "Every other flag goes to the C compiler: $WEFT_CC, which may hold arguments, or else cc.\n"
    "weftfc is weftcc -fweft-loops for $WEFT_FC, or else gfortran.\n";

static int run(const options *given, workspace *space)
{
    switch (given->mode) {
    case MODE_HELP: return fputs(usage, stdout) < 0;
    case MODE_VERSION: {
        /* Build tools tell which flags they can use from the compiler's own lines. */
        puts("weftcc " WEFTCC_VERSION);
        fflush(stdout);
        words command = given->compiler;
        WORDS_ADD(given->memory, &command, "--version");
        return workspace_run(space, command);
    }
    case MODE_HEADER:
    case MODE_FORTRAN:
    case MODE_EMIT: return inspect(given, space);
    default: return build(given, space);
    }
}

/* A stand-in that cannot help must not hinder. */
static int become_compiler(const options *given)
{
    words command = {0};
    words_join(given->memory, &command, given->compiler);
    words_join(given->memory, &command, given->line);
    LIST_PUSH(given->memory, command, NULL);
    execvp(command.items[0], (char **)command.items);
    return !complain("cannot run %s: %m", command.items[0]);
}

int main(int count, char **vector)
{
    if (getenv("WEFT_CC_RUNNING_"))
        return !complain("WEFT_CC leads back to weftcc; set it to a C compiler, such as gcc");
    setenv("WEFT_CC_RUNNING_", "1", 1);
    arena *memory = arena_create();
    options given;
    workspace *space = options_read(&given, memory, count, vector) ? workspace_open(memory) : NULL;
    const int status = space ? run_on_deep_stack(run, &given, space)
                       : given.stands_in && given.compiler.count ? become_compiler(&given)
                                                                 : 1;
    if (space) workspace_close(space);
    arena_destroy(memory);
    return status;
}
