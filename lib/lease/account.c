#include "lease/account.h"

#include "base/text.h"
#include "golden/owner.h"
#include "golden/store.h"

int accounts_open(struct accounts *accounts, char *token, const char *file)
{
    *accounts = (struct accounts){.first.grant = {NULL, token, NO_LIMIT, NO_LIMIT}, .file = file};
    return file ? accounts_reload(accounts) : 0;
}

int accounts_reload(struct accounts *accounts)
{
    AUTO_GRANTS struct grants grants = {0};
    const char *operators = accounts->first.grant.token;

    if (tokens_load(accounts->file, &grants) < 0)
        return -1;
    for (size_t i = 0; i < grants.count; i++)
        if (operators && !strcmp(grants.item[i].token, operators))
            return fail(ERROR_USAGE,
                        "%s: the token of %s is also that of $FCVM_TOKEN or --token-file, which "
                        "opens everything",
                        accounts->file, grants.item[i].name);
    for (struct account *each = accounts->first.next; each; each = each->next)
        free(TAKE(each->grant.token));
    for (size_t i = 0; i < grants.count; i++) {
        struct account *account = accounts_named(accounts, grants.item[i].name);
        struct grant outdated = account->grant;
        account->grant = grants.item[i];
        grants.item[i] = outdated;
    }
    accounts->names = grants.count;
    return 0;
}

struct account *accounts_with_token(struct accounts *accounts, const char *token)
{
    struct account *found = NULL;

    for (struct account *each = &accounts->first; each; each = each->next)
        if (each->grant.token && secret_equal(token, each->grant.token))
            found = each;
    return found;
}

struct account *accounts_named(struct accounts *accounts, const char *name)
{
    struct account **at = &accounts->first.next;

    if (!name)
        return &accounts->first;
    while (*at && strcmp((*at)->grant.name, name) != 0)
        at = &(*at)->next;
    if (!*at) {
        *at = xalloc(sizeof **at);
        (*at)->grant = (struct grant){xstrdup(name), NULL, NO_LIMIT, NO_LIMIT};
    }
    return *at;
}

bool account_is_withdrawn(const struct account *account)
{
    return account->grant.name && !account->grant.token;
}

bool account_sees(const struct account *caller, const struct account *owner)
{
    return caller == owner || !caller->grant.name;
}

size_t account_held(const struct account *account)
{
    return account->figures.leases[LEASE_STARTING] + account->figures.leases[LEASE_LIVE];
}

bool account_is_filled_by(const struct account *account, size_t count)
{
    return account->grant.most_leases != NO_LIMIT && count >= (size_t)account->grant.most_leases;
}

char *account_choose_golden(const struct account *account, const char *asked, const char *usual)
{
    const struct grant *grant = &account->grant;
    const char *name = asked ?: usual;
    AUTO_FREE char *own = owner_qualify(name, grant->name);

    if (!grant->name || (asked && owner_holds(own, grant->name) && golden_exists(own)))
        return TAKE(own);
    if (grant->goldens.count ? strings_have(&grant->goldens, name)
                             : !strcmp(name, usual) || golden_is_common(name))
        return xstrdup(name);
    error_set(ERROR_GOLDEN, "there is no golden \"%s\" that this token may use%s", name,
              asked ? "" : "; name another with ?golden=");
    return NULL;
}
