/* Reads a sketch into a tree. */
#include "ir/sketch.h"

#include <stdlib.h>
#include <string.h>

static const char *const keywords[FACT_KINDS] = {
    [FACT_FUNCTION] = "function", [FACT_REGION] = "region",
    [FACT_LOOP] = "loop",         [FACT_ONCE] = "once",
    [FACT_CALL] = "call",         [FACT_DIRECTIVE] = "directive",
    [FACT_CLAUSE] = "clause",     [FACT_THREAD_LOCAL] = "thread-local",
    [FACT_VOLATILE] = "volatile", [FACT_OPTIONAL] = "optional"};

static ir_place place_of(char *text)
{
    char *colon = text ? strrchr(text, ':') : NULL;
    if (!colon) return (ir_place){"", 0, 0};
    *colon = 0;
    return (ir_place){text, (int)strtol(colon + 1, NULL, 10), 0};
}

static fact *parse_fact(arena *memory, char *line)
{
    const char *keyword = strsep(&line, "\t"), *name = strsep(&line, "\t");
    for (fact_kind kind = FACT_FUNCTION; kind < FACT_KINDS; kind++) {
        if (strcmp(keyword, keywords[kind]) != 0) continue;
        const fact made = {.kind = kind, .name = name ? name : "", .place = place_of(line)};
        return arena_copy(memory, &made, sizeof made);
    }
    return NULL;
}

fact *sketch_parse(arena *memory, const char *text)
{
    LIST(fact *) open = {0};
    LIST_PUSH(memory, open, ARENA_NEW(memory, fact));
    char *rest = arena_format(memory, "%s", text);
    for (char *line; open.count && (line = strsep(&rest, "\n"));) {
        if (!*line) continue;
        if (!strcmp(line, "end")) {
            open.count--;
            continue;
        }
        fact *made = parse_fact(memory, line);
        if (!made) return NULL;
        LIST_PUSH(memory, open.items[open.count - 1]->inner, made);
        if (made->kind <= FACT_ONCE) LIST_PUSH(memory, open, made);
    }
    return open.count == 1 ? open.items[0] : NULL;
}
