/* The program's locale and floating-point mode must not reach a compiler's constants, so whatever
 * compiles goes between these two. */
#ifndef WEFT_SUPPORT_CONVENTIONS_H
#define WEFT_SUPPORT_CONVENTIONS_H

#include <fenv.h>
#include <locale.h>

struct conventions {
    fenv_t floating;
    locale_t locale;
};

/* The C library has this locale ready, so it needs no memory. */
static inline struct conventions conventions_enter(void)
{
    struct conventions before = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
    fegetenv(&before.floating);
    fesetenv(FE_DFL_ENV);
    return before;
}

static inline void conventions_leave(const struct conventions *before)
{
    const locale_t plain = uselocale(before->locale);
    if (plain != before->locale) freelocale(plain);
    fesetenv(&before->floating);
}

#endif
