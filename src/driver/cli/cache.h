/* weft cache: shows or clears the disk cache of compiled kernels. */
#ifndef WEFT_DRIVER_CLI_CACHE_H
#define WEFT_DRIVER_CLI_CACHE_H

/* argv[0] is "cache". Returns the exit status. */
int cache_command(int argc, char **argv);

#endif
