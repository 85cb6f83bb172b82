/* NVTX ranges, with no NVIDIA header or library.
 *
 * A tool such as Nsight Systems names a library of its own in NVTX_INJECTION64_PATH. Each NVTX
 * client opens it and offers it tables of slots, into which the tool puts the functions that it
 * wants called. The numbers and layouts here are those of NVTX version 3. */
#include <dlfcn.h>
#include <string.h>

#include "runtime/profile/profile.h"

enum { TABLE_OF_CALLBACKS = 1, TABLE_OF_VERSIONS = 3, NVTX_VERSION = 3 };
enum { MODULE_CORE = 1, MODULES = 7, SLOTS = 16, SLOT_PUSH = 9, SLOT_POP = 11 };

typedef void slot_function(void);

static slot_function *slots[MODULES][SLOTS];
static slot_function **slot_addresses[MODULES][SLOTS + 1];

static int offer_slots(int module, slot_function ****table, unsigned *last)
{
    if (module < MODULE_CORE || module >= MODULES) return 0;
    for (int s = 1; s < SLOTS; s++) slot_addresses[module][s] = &slots[module][s];
    if (table) *table = slot_addresses[module];
    if (last) *last = SLOTS;
    return 1;
}

static void note_version(uint32_t version)
{
    (void)version;
}

static const void *offer_table(uint32_t which)
{
    static const struct {
        size_t bytes;
        int (*offer_slots)(int, slot_function ****, unsigned *);
    } callbacks = {sizeof callbacks, offer_slots};
    static const struct {
        size_t bytes;
        uint32_t version, reserved;
        void (*note_version)(uint32_t);
    } versions = {sizeof versions, NVTX_VERSION, 0, note_version};
    if (which == TABLE_OF_CALLBACKS) return &callbacks;
    return which == TABLE_OF_VERSIONS ? &versions : NULL;
}

bool nvtx_start(void)
{
    const char *path = secure_getenv("NVTX_INJECTION64_PATH");
    void *tool = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
    void *symbol = tool ? dlsym(tool, "InitializeInjectionNvtx2") : NULL;
    int (*initialise)(const void *(*)(uint32_t));
    memcpy(&initialise, &symbol, sizeof symbol);
    return symbol && initialise(offer_table) && slots[MODULE_CORE][SLOT_PUSH] &&
           slots[MODULE_CORE][SLOT_POP];
}

void nvtx_push(const char *name)
{
    ((int (*)(const char *))slots[MODULE_CORE][SLOT_PUSH])(name);
}

void nvtx_pop(void)
{
    ((int (*)(void))slots[MODULE_CORE][SLOT_POP])();
}
