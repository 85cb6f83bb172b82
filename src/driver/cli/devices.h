/* weft devices: lists what can run kernels here, and what cannot. */
#ifndef WEFT_DRIVER_CLI_DEVICES_H
#define WEFT_DRIVER_CLI_DEVICES_H

/* argv[0] is "devices". Returns the exit status. */
int devices_command(int argc, char **argv);

#endif
