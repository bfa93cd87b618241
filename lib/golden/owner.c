#include "golden/owner.h"

#include "golden/golden.h"

char *owner_qualify(const char *name, const char *owner)
{
    return owner && !strchr(name, '@') ? xformat("%s@%s", name, owner) : xstrdup(name);
}

bool owner_holds(const char *name, const char *owner)
{
    const char *mark = strchr(name, '@');
    return mark && owner && !strcmp(mark + 1, owner);
}

bool golden_is_common(const char *name)
{
    AUTO_GOLDEN struct golden golden = {0};
    return !strchr(name, '@') && golden_open(&golden, name) == 0 && !golden.manifest.is_fork;
}
