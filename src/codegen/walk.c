/* Writes a kernel's weft_abi_walk, from the attributes that follow-pointers gave its parameters. */
#include "codegen/walk.h"

#include <inttypes.h>

#include "ir/build.h"

static long word(const ir_var *parameter, const char *name)
{
    return (long)ir_attribute_integer(parameter->attributes, name);
}

static bool has(const ir_var *parameter, const char *name)
{
    return ir_attribute_of(parameter->attributes, name) != NULL;
}

/* A function, since a thread's own variable has no constant address. */
static void print_globals(printer *p, const ir_kernel *kernel, const char *symbol)
{
    FOR_EACH(each, kernel->function->parameters)
        if (has(*each, "symbol")) print_needs_of_global(p, (*each)->attributes);
    fprintf(p->out, "static void %s_place_globals(void *arguments)\n{\n", symbol);
    FOR_EACH(each, kernel->function->parameters)
        if (has(*each, "symbol"))
            fprintf(p->out, "    *(void **)((char *)arguments + %ld) = %s;\n",
                    (long)(*each)->offset, print_global(p, (*each)->attributes));
    fputs("}\n", p->out);
}

static int print_loads(printer *p, const ir_kernel *kernel, const char *symbol)
{
    int count = 0;
    fprintf(p->out, "static const weft_abi_load %s_loads[] = {\n", symbol);
    FOR_EACH(each, kernel->function->parameters) {
        const ir_var *v = *each;
        if (!has(v, "holder")) continue;
        count++;
        fprintf(p->out, "    {%s, %s, %ld, %ld, %ld, %ld, %ld, %ld, %ld, %ld, %ld},\n",
                print_string(p, v->name),
                print_string(p, ir_attribute_text(v->attributes, "holder")), (long)v->offset,
                (long)v->type->bytes, word(v, "from"), word(v, "record"), word(v, "at"),
                word(v, "low"), word(v, "high"), word(v, "sure"), word(v, "global"));
    }
    fputs("    {0}};\n", p->out);
    return count;
}

static int array_at(const ir_kernel *kernel, int64_t offset)
{
    FOR_EACH(array, kernel->arrays)
        if (array->offset == offset) return (int)(array - kernel->arrays.items);
    return -1;
}

static void print_sources(printer *p, const ir_kernel *kernel, const ir_var *pool)
{
    static const char *const names[] = {"sure", "first", "last", "step", "stride"};
    for (long k = 0; k < word(pool, "sources"); k++) {
        fprintf(p->out, "        {%d",
                array_at(kernel, word(pool, print_format(p, "from_%ld", k))));
        for (size_t n = 0; n < sizeof names / sizeof *names; n++)
            fprintf(p->out, ", %ld", word(pool, print_format(p, "%s_%ld", names[n], k)));
        fputs("},\n", p->out);
    }
}

static int print_pools(printer *p, const ir_kernel *kernel, const char *symbol)
{
    int count = 0;
    fprintf(p->out, "static const weft_abi_pool %s_pools[] = {\n", symbol);
    FOR_EACH(each, kernel->function->parameters) {
        const ir_var *pool = *each;
        if (!has(pool, "sources")) continue;
        count++;
        fprintf(p->out, "    {%d, %ld, %ld, %ld, (const weft_abi_source[]){\n",
                array_at(kernel, pool->offset), (long)pool->offset + 16, (long)pool->offset + 24,
                word(pool, "sources"));
        print_sources(p, kernel, pool);
        fputs("    }},\n", p->out);
    }
    fputs("    {0}};\n", p->out);
    return count;
}

bool print_walk(printer *p, const ir_kernel *kernel, const char *symbol)
{
    const ir_attribute *given = ir_attribute_of(kernel->attributes, "given_bytes");
    if (!given) return false;
    fputs("#include <weft/abi_walk.h>\n", p->out);
    print_globals(p, kernel, symbol);
    const int loads = print_loads(p, kernel, symbol), pools = print_pools(p, kernel, symbol);
    fprintf(p->out,
            "static const weft_abi_walk %1$s_walk = {%2$" PRId64
            ", %3$d, %4$d, %1$s_place_globals, %1$s_loads, %1$s_pools};\n",
            symbol, given->integer, loads, pools);
    return true;
}
