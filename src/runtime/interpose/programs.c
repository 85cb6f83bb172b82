/* Starting another program, whose path, arguments and environment the kernel reads. */
#include <unistd.h>

#include "runtime/interpose/wrapper.h"

/* With no `holds`, the bytes are only brought home. */
static void keep(struct holds *holds, const void *start, size_t bytes)
{
    if (holds)
        holds_add(holds, start, bytes, false);
    else
        holds_touch(start, bytes, false);
}

static void keep_list(struct holds *holds, char *const *list)
{
    size_t count = 0;
    if (is_null(list)) return;
    for (; list[count]; count++) keep(holds, list[count], text_bytes(list[count]));
    keep(holds, list, (count + 1) * sizeof *list);
}

static void keep_program(struct holds *holds, const char *path, char *const *arguments,
                         char *const *environment)
{
    if (!host_is_guarded()) return;
    keep(holds, path, text_bytes(path));
    keep_list(holds, arguments);
    keep_list(holds, environment);
}

#define SPAWN(name)                                                                        \
    HOLDING(int, name,                                                                     \
            (pid_t * child, const char *path, const void *actions, const void *attributes, \
             char *const *arguments, char *const *environment),                            \
            (child, path, actions, attributes, arguments, environment),                    \
            keep_program(holds, path, arguments, environment))

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

/* An exec holds nothing: in a child of vfork, it would leave the parent's memory held for good. */

WRAPPER(int, execve, (const char *path, char *const *arguments, char *const *environment))
{
    keep_program(NULL, path, arguments, environment);
    return NEXT(execve)(path, arguments, environment);
}

WRAPPER(int, execvpe, (const char *path, char *const *arguments, char *const *environment))
{
    keep_program(NULL, path, arguments, environment);
    return NEXT(execvpe)(path, arguments, environment);
}

WRAPPER(int, execv, (const char *path, char *const *arguments))
{
    keep_program(NULL, path, arguments, environ);
    return NEXT(execv)(path, arguments);
}

WRAPPER(int, execvp, (const char *path, char *const *arguments))
{
    keep_program(NULL, path, arguments, environ);
    return NEXT(execvp)(path, arguments);
}
