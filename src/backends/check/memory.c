/* The check device's memory, and which of a discarded buffer's bytes have been written since. */
#include <errno.h>

#include "backends/check/check.h"

weft_status memory_alloc(void *device, size_t bytes, void **memory)
{
    (void)device;
    struct memory *made = calloc(1, sizeof *made);
    if (!made) return fail_out_of_memory();
    made->bytes = bytes;
    made->data = pages_map(bytes, &made->pages);
    if (!made->data) {
        fail(WEFT_ERROR_MEMORY, "%s", strerror(errno));
        free(made);
        return WEFT_ERROR_MEMORY;
    }
    *memory = made;
    return WEFT_OK;
}

void memory_free(void *device, void *memory)
{
    struct memory *freed = memory;
    (void)device;
    pages_unmap(&freed->pages);
    free(freed->written);
    free(freed);
}

static char *data_at(struct place place)
{
    return ((struct memory *)place.memory)->data + place.offset;
}

static size_t count_written(const struct memory *memory, size_t offset, size_t bytes)
{
    size_t count = 0;
    for (size_t b = 0; b < bytes; b++) count += memory->written[offset + b];
    return count;
}

void memory_mark_written(struct memory *memory, size_t offset, size_t bytes)
{
    memory->unwritten_bytes -= bytes - count_written(memory, offset, bytes);
    memset(memory->written + offset, 1, bytes);
}

void memory_tidy(struct memory *memory)
{
    if (!memory->written || memory->unwritten_bytes) return;
    free(memory->written);
    memory->written = NULL;
}

static void note_written(struct place place, size_t bytes)
{
    struct memory *memory = place.memory;
    if (memory->written) memory_mark_written(memory, place.offset, bytes);
    memory_tidy(memory);
}

/* What the program does through the address cannot be seen, so it is taken on trust. */
void *memory_address(struct place place)
{
    struct memory *memory = place.memory;
    memory->unwritten_bytes = 0;
    memory_tidy(memory);
    return data_at(place);
}

weft_status memory_upload(void *queue, struct place to, const void *from, size_t bytes)
{
    (void)queue;
    memcpy(data_at(to), from, bytes);
    note_written(to, bytes);
    return WEFT_OK;
}

weft_status memory_download(void *queue, void *to, struct place from, size_t bytes)
{
    (void)queue;
    memcpy(to, data_at(from), bytes);
    return WEFT_OK;
}

/* Gives the memory a map, in which all is written, unless it has one. */
static bool start_map(struct memory *memory)
{
    if (memory->written) return true;
    memory->written = malloc(memory->bytes);
    if (memory->written) memset(memory->written, 1, memory->bytes);
    memory->unwritten_bytes = 0;
    return memory->written != NULL;
}

/* A copy of bytes that were never written is no fault, but nor does it write its destination. */
weft_status memory_copy(void *queue, struct place to, struct place from, size_t bytes)
{
    struct memory *target = to.memory;
    const struct memory *source = from.memory;
    if (!source->written) return memory_upload(queue, to, data_at(from), bytes);
    if (!start_map(target)) return fail_out_of_memory();
    memcpy(data_at(to), data_at(from), bytes);
    target->unwritten_bytes += count_written(target, to.offset, bytes);
    target->unwritten_bytes -= count_written(source, from.offset, bytes);
    memcpy(target->written + to.offset, source->written + from.offset, bytes);
    memory_tidy(target);
    return WEFT_OK;
}

/* Zeros are not written over zeros, so a large buffer that is little used takes few pages. */
weft_status memory_fill(void *queue, struct place to, size_t bytes, const void *pattern,
                        size_t pattern_bytes)
{
    (void)queue;
    uint32_t word;
    for (size_t b = 0; b < sizeof word; b += pattern_bytes)
        memcpy((char *)&word + b, pattern, pattern_bytes);
    for (size_t done = 0; done < bytes; done += PAGES_PROBE_BYTES) {
        char *start = data_at(to) + done;
        const size_t piece = bytes - done < PAGES_PROBE_BYTES ? bytes - done : PAGES_PROBE_BYTES;
        if (!word && piece == PAGES_PROBE_BYTES && pages_are_blank(start, piece)) continue;
        size_t b = 0;
        for (; b + sizeof word <= piece; b += sizeof word) memcpy(start + b, &word, sizeof word);
        memcpy(start + b, &word, piece - b);
    }
    note_written(to, bytes);
    return WEFT_OK;
}

void memory_describe(struct place start, size_t bytes)
{
    struct memory *memory = start.memory;
    memory->buffer_bytes = bytes;
}

void memory_forget(struct place start, size_t bytes)
{
    struct memory *memory = start.memory;
    if (!start_map(memory)) {
        log_warning("check: there is no memory to track what is written of a discarded buffer");
        return;
    }
    memory->unwritten_bytes += count_written(memory, start.offset, bytes);
    memset(memory->written + start.offset, 0, bytes);
}
