/* Describes the host: its name, caches and instruction set. */
#include <string.h>
#include <unistd.h>

#include "backends/cpu/cpu.h"
#include "support/affinity.h"
#include "support/process.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

static const char *const instruction_sets[] = {"baseline", "avx2", "avx512"};

#ifdef __aarch64__
#define BASELINE_EXTENSIONS "neon"
#else
#define BASELINE_EXTENSIONS ""
#endif

#ifdef __x86_64__
static bool has_all(unsigned features, unsigned wanted)
{
    return (features & wanted) == wanted;
}

/* The compiler's own test for these levels comes with a constructor. */
static int best_instruction_set(void)
{
    enum { AVX_STATE = 0x06, AVX512_STATE = 0xe6 };
    unsigned a, b = 0, c = 0, d, extended = 0, state;
    __get_cpuid(0x80000001, &a, &b, &extended, &d);
    __get_cpuid(1, &a, &b, &c, &d);
    if (!has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_POPCNT) ||
        !has_all(extended, bit_LZCNT) || !__get_cpuid_count(7, 0, &a, &b, &c, &d))
        return WEFT_ABI_BASELINE;
    __asm__("xgetbv" : "=a"(state), "=d"(d) : "c"(0));
    if (!has_all(state, AVX_STATE) || !has_all(b, bit_AVX2 | bit_BMI | bit_BMI2))
        return WEFT_ABI_BASELINE;
    const unsigned v4 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
    return has_all(state, AVX512_STATE) && has_all(b, v4) ? WEFT_ABI_AVX512 : WEFT_ABI_AVX2;
}

/* AVX512-FP16 marks Intel's large cores from Sapphire Rapids on. Before those, the microcode
 * against Downfall makes a gather several times slower; AMD's and Intel's small cores' are slow
 * anyway. */
static bool has_quick_gathers(void)
{
    enum { AVX512_FP16 = 1 << 23 };
    unsigned a, b = 0, c, d = 0;
    __get_cpuid(0, &a, &b, &c, &d);
    return b == signature_INTEL_ebx && __get_cpuid_count(7, 0, &a, &b, &c, &d) && d & AVX512_FP16;
}
#else
static int best_instruction_set(void)
{
    return WEFT_ABI_BASELINE;
}

static bool has_quick_gathers(void)
{
    return false;
}
#endif

static int chosen_instruction_set(void)
{
    const int best = best_instruction_set();
    const char *cap = getenv("WEFT_CPU_ISA");
    if (!cap || !*cap) return best;
    for (int set = 0; set < (int)COUNT_OF(instruction_sets); set++)
        if (strcmp(cap, instruction_sets[set]) == 0) return set < best ? set : best;
    log_warning("ignoring WEFT_CPU_ISA=\"%s\"; the names are baseline, avx2 and avx512", cap);
    return best;
}

static void read_model_name(char *name, size_t bytes)
{
    snprintf(name, bytes, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    char line[256], model[128];
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %127[^\n]", model) == 1) {
            snprintf(name, bytes, "%s", model);
            break;
        }
    fclose(file);
}

/* The number that such a file starts with, or -1. */
static long read_cache_number(int cpu, int index, const char *attribute)
{
    char text[128];
    snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpu, index,
             attribute);
    FILE *file = fopen(text, "re");
    if (!file) return -1;
    const long number = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : -1;
    fclose(file);
    return number;
}

/* sysconf gives the whole socket's last level, even to a guest that has one slice of it, so it is
 * only for systems that do not list their caches. A cache is known by its first CPU. */
static void measure_caches(struct cpu_device *device, bool whole_team)
{
    struct affinity allowed;
    cpu_set_t counted;
    CPU_ZERO(&counted);
    affinity_of_program(&allowed);
    long core = 0, last = 0;
    for (int cpu = 0, index = -1; cpu < CPU_SETSIZE && (whole_team || !last); cpu++) {
        if (!CPU_ISSET(cpu, allowed.cpus)) continue;
        for (long level; !last && (level = read_cache_number(cpu, index + 1, "level")) > 0; index++)
            if (level == 2) core = 1024 * read_cache_number(cpu, index + 1, "size");
        const long first = read_cache_number(cpu, index, "shared_cpu_list");
        if (first < 0) break;
        if (!CPU_ISSET(first, &counted)) last += 1024 * read_cache_number(cpu, index, "size");
        CPU_SET(first, &counted);
    }
    if (core <= 0) core = sysconf(_SC_LEVEL2_CACHE_SIZE);
    if (last <= 0) last = sysconf(_SC_LEVEL3_CACHE_SIZE);
    device->core_cache_bytes = core > 0 ? (size_t)core : 512 << 10;
    device->cache_bytes = last > 0 ? (size_t)last : 32 << 20;
}

void cpu_discover(struct discovery *discovery, struct cpu_device *device, const char *platform)
{
    char name[128];
    read_model_name(name, sizeof name);
    const int threads = device->team_size();
    measure_caches(device, threads > 1);
    device->instruction_set = chosen_instruction_set();
    device->gathers = boolean_setting("WEFT_CPU_GATHER", has_quick_gathers());

    const weft_device_properties properties = {
        .name = name,
        .platform = platform,
        .driver = weft_version(),
        .extensions =
            (const char *[]){BASELINE_EXTENSIONS, "avx2", "avx2 avx512"}[device->instruction_set],
        .type = WEFT_DEVICE_CPU,
        .compute_units = threads,
        .largest_group = 1,
        .fp64 = 1,
        .atomics_64 = 1,
        .host_memory = 1,
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        .local_memory_bytes = device->core_cache_bytes,
        .cache_bytes = device->cache_bytes,
    };
    discovery_add(discovery, &properties, device);
}
