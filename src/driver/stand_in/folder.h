/* What `weft wrap` and the stand-ins agree on: how to tell a folder of stand-ins. */
#ifndef WEFT_DRIVER_STAND_IN_FOLDER_H
#define WEFT_DRIVER_STAND_IN_FOLDER_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/words.h"

/* Each is in a folder whose path ends so. */
#define STAND_IN_FOLDERS "/weft/stand-ins/"

static inline bool is_stand_in(const char *path)
{
    return strstr(path, STAND_IN_FOLDERS);
}

/* The folders of $PATH, but for those of stand-ins. An empty one is the current folder. */
static inline words folders_without_stand_ins(arena *memory)
{
    words folders = {0};
    char *rest = arena_format(memory, "%s", getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (!is_stand_in(folder)) WORDS_ADD(memory, &folders, folder);
    return folders;
}

#endif
