/* The profile as text: kernels by device, then transfers, compilation, regions and loops. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/loops/records.h"
#include "runtime/profile/profile.h"

/* Fewer trips each way than this are a program setting up and reading its results. */
enum { PING_PONG_TRIPS = 3, NAME_WIDTH = 36, MOST_TRANSFER_ROWS = 40 };

static int32_t section_of(const struct tally *tally)
{
    const int32_t kind = tally->figures.kind;
    return kind == WEFT_PROFILE_TO_HOST ? WEFT_PROFILE_TO_DEVICE : kind;
}

/* Regions go by name, which puts each after its parent. All else goes by time. */
static int compare_rows(const void *left, const void *right)
{
    const weft_profile_entry *a = &((const struct tally *)left)->figures;
    const weft_profile_entry *b = &((const struct tally *)right)->figures;
    if (section_of(left) != section_of(right)) return section_of(left) - section_of(right);
    if (strcmp(a->device, b->device) != 0) return strcmp(a->device, b->device);
    if (a->kind == WEFT_PROFILE_REGION) return strcmp(a->name, b->name);
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static double gigabytes_a_second(uint64_t bytes, double seconds)
{
    return seconds > 0 ? 1e-9 * (double)bytes / seconds : 0;
}

static void print_kernels(FILE *out, const struct tally *rows, size_t count)
{
    const weft_device_properties *device = &rows->device->properties;
    const double bandwidth = device_bandwidth(rows->device);
    double total = 0;
    fprintf(out, "\nKernels on %s (%s)", device->selector, device->name);
    if (bandwidth > 0) fprintf(out, ", where a copy reaches %.1f GB/s", 1e-9 * bandwidth);
    fprintf(out, "\n  %-*s %9s %11s %11s %7s %9s %10s\n", NAME_WIDTH, "kernel", "calls", "total ms",
            "mean us", "time", "GB/s", "bandwidth");

    for (size_t r = 0; r < count; r++) total += rows[r].figures.seconds;
    for (size_t r = 0; r < count; r++) {
        const weft_profile_entry *row = &rows[r].figures;
        const double rate = gigabytes_a_second(row->bytes, row->seconds);
        fprintf(out, "  %-*s %9" PRIu64 " %11.3f %11.2f %6.1f%% %9.1f", NAME_WIDTH, row->name,
                row->calls, 1e3 * row->seconds, 1e6 * row->seconds / (double)row->calls,
                total > 0 ? 100 * row->seconds / total : 0, rate);
        if (bandwidth > 0) fprintf(out, " %9.0f%%", 1e11 * rate / bandwidth);
        if (rows[r].saved_bytes)
            fprintf(out, "  fusion saved %.1f MB of %.1f", 1e-6 * (double)rows[r].saved_bytes,
                    1e-6 * (double)(rows[r].saved_bytes + row->bytes));
        fputc('\n', out);
    }
}

/* The row of the same buffer's transfers to the device, or NULL. */
static const weft_profile_entry *way_out(const struct tally *home, const struct tally *rows,
                                         size_t count)
{
    for (size_t r = 0; r < count; r++)
        if (rows[r].figures.kind == WEFT_PROFILE_TO_DEVICE &&
            strcmp(rows[r].figures.name, home->figures.name) == 0)
            return &rows[r].figures;
    return NULL;
}

static void print_hint(FILE *out, const struct tally *row, const struct tally *rows, size_t count)
{
    const weft_profile_entry *down = &row->figures, *up = way_out(row, rows, count);
    if (down->kind != WEFT_PROFILE_TO_HOST || down->calls < PING_PONG_TRIPS) return;
    if (up && up->calls >= PING_PONG_TRIPS)
        fprintf(out,
                "  hint: %s goes back and forth, %" PRIu64 " times to the device and %" PRIu64
                " to the host;\n        %s\n",
                up->name, up->calls, down->calls,
                strncmp(up->name, "buffer", strlen("buffer")) == 0
                    ? "do the host's part in a kernel"
                    : "-fweft-loops or weft_buffer_wrap would let it stay on the device");
    else
        fprintf(out, "  note: %s is fetched %" PRIu64 " times\n", down->name, down->calls);
    pullers_print(out, row);
}

static void print_transfers(FILE *out, const struct tally *rows, size_t count)
{
    fprintf(out, "\nTransfers for %s\n  %-*s %9s %9s %11s %11s %9s\n", rows->figures.device,
            NAME_WIDTH, "buffer", "to", "count", "MB", "total ms", "GB/s");
    const size_t shown = count < MOST_TRANSFER_ROWS ? count : MOST_TRANSFER_ROWS;
    for (size_t r = 0; r < shown; r++) {
        const weft_profile_entry *row = &rows[r].figures;
        fprintf(out, "  %-*s %9s %9" PRIu64 " %11.3f %11.3f %9.1f\n", NAME_WIDTH, row->name,
                row->kind == WEFT_PROFILE_TO_HOST ? "host" : "device", row->calls,
                1e-6 * (double)row->bytes, 1e3 * row->seconds,
                gigabytes_a_second(row->bytes, row->seconds));
    }
    if (shown < count) fprintf(out, "  and %zu more that took less time\n", count - shown);
    for (size_t r = 0; r < shown; r++) print_hint(out, &rows[r], rows, count);
}

static void print_compilation(FILE *out, const struct tally *rows, size_t count)
{
    fprintf(out, "\nCompiling, or loading from the cache, for %s\n  %-*s %9s %11s\n",
            rows->figures.device, NAME_WIDTH, "kernel", "variants", "total ms");
    for (size_t r = 0; r < count; r++)
        fprintf(out, "  %-*s %9" PRIu64 " %11.3f\n", NAME_WIDTH, rows[r].figures.name,
                rows[r].figures.calls, 1e3 * rows[r].figures.seconds);
}

static void print_regions(FILE *out, const struct tally *rows, size_t count)
{
    fprintf(out, "\nRegions\n  %-*s %9s %11s %11s %9s\n", NAME_WIDTH, "region", "calls", "host ms",
            "device ms", "GB/s");
    for (size_t r = 0; r < count; r++) {
        const weft_profile_entry *row = &rows[r].figures;
        fprintf(out, "  %-*s %9" PRIu64 " %11.3f %11.3f %9.1f\n", NAME_WIDTH, row->name, row->calls,
                1e3 * row->seconds, 1e3 * row->device_seconds,
                gigabytes_a_second(row->bytes, row->device_seconds));
    }
}

static void print_sections(FILE *out, const struct tally *rows, size_t count)
{
    fprintf(out, "Weft profile%s\n", count || records_have_runs() ? "" : ": nothing was run");
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && section_of(&rows[end]) == section_of(&rows[first]) &&
               rows[end].device == rows[first].device)
            end++;
        switch (section_of(&rows[first])) {
        case WEFT_PROFILE_KERNEL: print_kernels(out, rows + first, end - first); break;
        case WEFT_PROFILE_TO_DEVICE: print_transfers(out, rows + first, end - first); break;
        case WEFT_PROFILE_COMPILE: print_compilation(out, rows + first, end - first); break;
        default: print_regions(out, rows + first, end - first); break;
        }
    }
    records_print(out);
}

static struct tally *sorted_rows(size_t *count)
{
    *count = weft_profile_count();
    struct tally *rows = malloc((*count + 1) * sizeof *rows);
    if (!rows) return NULL;
    size_t r = 0;
    runtime_lock();
    for (; r < *count && tally_at(r); r++) rows[r] = *tally_at(r);
    runtime_unlock();
    qsort(rows, *count = r, sizeof *rows, compare_rows);
    return rows;
}

/* It goes out in one piece, so that the reports of ranks that share a stream do not mingle. */
weft_status weft_profile_print(FILE *stream)
{
    if (!stream) return fail(WEFT_ERROR_INVALID, "%s: the stream is NULL", __func__);
    size_t count, bytes = 0;
    char *text = NULL;
    struct tally *rows = sorted_rows(&count);
    FILE *out = rows ? open_memstream(&text, &bytes) : NULL;
    if (out) print_sections(out, rows, count);

    weft_status status = out && fclose(out) == 0 && text ? WEFT_OK : fail_out_of_memory();
    if (status == WEFT_OK && (fwrite(text, 1, bytes, stream) != bytes || fflush(stream) != 0))
        status = fail(WEFT_ERROR_FILE, "cannot write the profile: %s", strerror(errno));
    free(text);
    free(rows);
    return status;
}
