/* The little that weftcc does to objects and programs itself: it reads, adds and empties a section
 * that is never loaded, renames what an object imports, and pads its arrays. All files are 64-bit
 * and little-endian; any other is left alone. */
#ifndef WEFT_DRIVER_ELF_H
#define WEFT_DRIVER_ELF_H

#include "support/files.h"
#include "support/words.h"

/* False for an object that holds code for the link to compile, and for what is no object. */
bool elf_is_machine_code(const char *path);

/* No bytes if there is no such section, or no such file. */
byte_string elf_read_section(arena *memory, const char *path, const char *name);

/* Adds a section of notes to an object. False after a message. */
bool elf_add_notes(const char *path, const char *name, byte_string notes);

/* Those that an object leaves to the linker, or a linked file to the loader. */
words elf_undefined_symbols(arena *memory, const char *path);

/* Writes a copy of an object, in which these undefined symbols have a prefix. */
bool elf_prefix_symbols(arena *memory, const char *path, words names, const char *prefix,
                        const char *copy);

/* Pads each large array of zeros that -fdata-sections has set apart, so that it shares no page and
 * all of it can stay on a device. False after a message. */
bool elf_give_arrays_pages(arena *memory, const char *path);

/* Takes a section's bytes out of a linked file, where it can. */
void elf_empty_section(const char *path, const char *name);

#endif
