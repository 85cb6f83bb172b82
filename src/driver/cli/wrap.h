/* weft wrap. */
#ifndef WEFT_DRIVER_CLI_WRAP_H
#define WEFT_DRIVER_CLI_WRAP_H

/* The arguments start with "wrap". It returns only if the command could not be run. */
int wrap_command(int argc, char **argv);

#endif
