#include "tab/settings.h"

struct tab_settings tab_settings_default(void)
{
    static const struct setting_names flags = {.timeout = "--timeout",
                                               .load_timeout = "--timeout",
                                               .best_effort = "--best-effort",
                                               .wait_idle = "--wait idle",
                                               .wait_selector = "--wait-selector",
                                               .scroll = "--scroll",
                                               .selector = "--selector",
                                               .max_height = "--max-height",
                                               .viewport = "--viewport",
                                               .user_agent = "--user-agent",
                                               .cookie = "--cookie",
                                               .block = "--block",
                                               .insecure = "--insecure",
                                               .downloads = "--downloads",
                                               .allow = "fc-netslot --allow",
                                               .proxy = "fc-netslot --proxy"};

    return (struct tab_settings){&flags, {1280, 800, 1}, .zoom = 1, .media = MEDIA_BY_FORMAT};
}
