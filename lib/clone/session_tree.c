#include "clone/session_tree.h"

enum { SETTING_MEDIA, SETTING_DOWNLOADS, SETTINGS };
enum { SETTING_MAX = 8 * KIB };

struct session_node {
    char id[CDP_ID_MAX + 1];
    char *settings[SETTINGS]; /* whole commands, or NULL */
    size_t rank;              /* of its setting for downloads, or 0 */
    bool is_gone;
    struct session_node *parent, *next;
};

static struct session_node *find(const struct session_tree *tree, const char *id)
{
    struct session_node *node = tree->first;

    while (node && strcmp(node->id, id) != 0)
        node = node->next;
    return node;
}

bool session_tree_has(const struct session_tree *tree, const char *id)
{
    return find(tree, id);
}

bool session_tree_add(struct session_tree *tree, const char *id, const char *parent)
{
    struct session_node **end = &tree->first;

    if (!*id || strlen(id) > CDP_ID_MAX || find(tree, id))
        return true;
    if (tree->count == SESSION_TREE_MAX)
        return false;
    struct session_node *node = xalloc(sizeof *node);
    memcpy(node->id, id, strlen(id) + 1);
    node->parent = parent ? find(tree, parent) : NULL;
    while (*end)
        end = &(*end)->next;
    *end = node;
    tree->count++;
    return true;
}

void session_tree_remove(struct session_tree *tree, const char *id)
{
    for (struct session_node *node = tree->first; node; node = node->next)
        node->is_gone = !strcmp(node->id, id) || (node->parent && node->parent->is_gone);
    for (struct session_node **at = &tree->first, *node; (node = *at);) {
        if (!node->is_gone) {
            at = &node->next;
            continue;
        }
        *at = node->next;
        tree->count--;
        for (size_t i = 0; i < SETTINGS; i++)
            free(node->settings[i]);
        free(node);
    }
}

void session_tree_note(struct session_tree *tree, const struct cdp_command *command)
{
    static size_t noted;
    bool is_media = !strcmp(command->method, "Emulation.setEmulatedMedia");
    struct session_node *node = is_media || !strcmp(command->method, "Browser.setDownloadBehavior")
                                    ? find(tree, command->session)
                                    : NULL;
    AUTO_JSON cJSON *params = node && command->params && command->params_length <= SETTING_MAX
                                  ? json_parse(command->params, command->params_length)
                                  : NULL;
    struct cdp_command again = *command;

    if (!node || json_get(params, "browserContextId"))
        return;
    char **setting = &node->settings[is_media ? SETTING_MEDIA : SETTING_DOWNLOADS];
    free(*setting);
    again.id = KEEPER_COMMAND_ID;
    *setting = *json_string(params, is_media ? "media" : "behavior", "") ? cdp_command_print(&again)
                                                                         : NULL;
    if (!is_media)
        node->rank = *setting ? ++noted : 0;
}

size_t session_tree_latest(const struct session_tree *tree)
{
    size_t latest = 0;

    for (const struct session_node *node = tree->first; node; node = node->next)
        latest = MAX(latest, node->rank);
    return latest;
}

void session_tree_restore(const struct session_tree *tree, struct channel *channel, size_t latest)
{
    for (const struct session_node *node = tree->first; node; node = node->next)
        for (size_t i = 0; i < SETTINGS; i++)
            if (node->settings[i] && (i == SETTING_MEDIA || node->rank == latest))
                channel_send_cdp(channel, node->settings[i]);
}
