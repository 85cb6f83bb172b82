/* A sorted array of ranges. The kernel allows some 65,000 mappings, which is few enough. */
#include "runtime/interpose/allocator/ranges.h"

#include <string.h>

size_t ranges_search(const struct ranges *ranges, uintptr_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (ranges->items[middle].low > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct range ranges_get(const struct ranges *ranges, uintptr_t address)
{
    const size_t index = ranges_search(ranges, address);
    const bool holds = index < ranges->count && address < ranges->items[index].high;
    return holds ? ranges->items[index] : (struct range){0};
}

static bool make_room(struct ranges *ranges, size_t count)
{
    if (count <= ranges->capacity) return true;
    const size_t capacity = 2 * count + 1024;
    struct range *items = own_pages_map(capacity * sizeof *items);
    if (!items) return false;
    if (ranges->items) {
        memcpy(items, ranges->items, ranges->count * sizeof *items);
        own_pages_unmap(ranges->items, ranges->capacity * sizeof *items);
    }
    ranges->items = items;
    ranges->capacity = capacity;
    return true;
}

bool ranges_set(struct ranges *ranges, struct range range)
{
    if (range.low >= range.high) return true;
    if (!make_room(ranges, ranges->count + 2)) return false;
    struct range *items = ranges->items, pieces[3];
    const size_t first = ranges_search(ranges, range.high - 1);
    size_t end = first, count = 0;
    while (end < ranges->count && items[end].high > range.low) end++;

    if (end > first && items[first].high > range.high)
        pieces[count++] = (struct range){range.high, items[first].high, items[first].value};
    if (range.value) pieces[count++] = range;
    if (end > first && items[end - 1].low < range.low)
        pieces[count++] = (struct range){items[end - 1].low, range.low, items[end - 1].value};
    memmove(items + first + count, items + end, (ranges->count - end) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    ranges->count += count - (end - first);
    return true;
}
