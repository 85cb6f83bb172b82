/* The one copy of stb_ds, whose hash tables the compiler uses. */
#define STB_DS_IMPLEMENTATION
#include <stb_ds.h>
