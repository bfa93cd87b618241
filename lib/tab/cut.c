#include "tab/cut.h"

#include <stdarg.h>
#include <stdio.h>

void cut_because(struct tab *tab, const char *format, ...)
{
    char reason[REQUEST_LOG_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    tab_flag(tab, TAB_CUT, true);
    tab_warn(tab, "cut: %s", reason);
}
