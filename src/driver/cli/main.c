/* The weft command. It exits with 0, with 1 on a failure, or with 2 on a wrong command line. */
#include <errno.h>
#include <string.h>

#include <weft/weft.h>

#include "driver/cli/cache.h"
#include "driver/cli/devices.h"
#include "driver/cli/wrap.h"

static const char usage_text[] =
    "usage: weft COMMAND\n"
    "\n"
    "  wrap COMMAND...       run a build, so that its program's parallel loops run on any device\n"
    "  devices [--json]      list the devices here, and why any others cannot be used\n"
    "  cache [show | clear]  look after the disk cache of compiled kernels\n"
    "  --version, --help\n";

static int dispatch(int argc, char **argv)
{
    const char *command = argc > 0 ? argv[0] : "";
    if (strcmp(command, "wrap") == 0) return wrap_command(argc, argv);
    if (strcmp(command, "devices") == 0) return devices_command(argc, argv);
    if (strcmp(command, "cache") == 0) return cache_command(argc, argv);
    if (strcmp(command, "--version") == 0) {
        printf("weft %s\n", weft_version());
        return 0;
    }
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0 ||
        strcmp(command, "help") == 0) {
        fputs(usage_text, stdout);
        return 0;
    }
    if (argc > 0) fprintf(stderr, "weft: \"%s\" is not a command\n", command);
    fputs(usage_text, stderr);
    return 2;
}

int main(int argc, char **argv)
{
    const int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    fprintf(stderr, "weft: cannot write the output: %s\n", strerror(errno));
    return 1;
}
