/* Lists of attributes. A change makes a new list, in the order in which the names were last set. */
#include <string.h>

#include "ir/build.h"

const ir_attribute *ir_attribute_of(const ir_attribute *list, const char *name)
{
    while (list && strcmp(list->name, name) != 0) list = list->next;
    return list;
}

int64_t ir_attribute_integer(const ir_attribute *list, const char *name)
{
    const ir_attribute *found = ir_attribute_of(list, name);
    return found ? found->integer : 0;
}

const char *ir_attribute_text(const ir_attribute *list, const char *name)
{
    const ir_attribute *found = ir_attribute_of(list, name);
    return found ? found->text : NULL;
}

static void replace(ir_unit *unit, const ir_attribute **list, const char *name,
                    const ir_attribute *last)
{
    for (const ir_attribute *old = *list; old; old = old->next) {
        if (strcmp(old->name, name) == 0) continue;
        ir_attribute *kept = arena_copy(unit->memory, old, sizeof *old);
        *list = kept;
        list = &kept->next;
    }
    *list = last ? arena_copy(unit->memory, last, sizeof *last) : NULL;
}

void ir_set_integer(ir_unit *unit, const ir_attribute **list, const char *name, int64_t integer)
{
    replace(unit, list, name, &(ir_attribute){.name = name, .integer = integer});
}

void ir_set_text(ir_unit *unit, const ir_attribute **list, const char *name, const char *text)
{
    replace(unit, list, name, &(ir_attribute){.name = name, .text = text});
}

void ir_unset(ir_unit *unit, const ir_attribute **list, const char *name)
{
    replace(unit, list, name, NULL);
}
