#include "net/rules.h"

#include "base/scope.h"

#include <nftables/libnftables.h>

static struct nft_ctx *run(const char *commands, unsigned output_flags)
{
    struct nft_ctx *session = nft_ctx_new(NFT_CTX_DEFAULT);

    nft_ctx_buffer_output(session);
    nft_ctx_buffer_error(session);
    nft_ctx_output_set_flags(session, output_flags);
    if (nft_run_cmd_from_buffer(session, commands) == 0)
        return session;
    error_set(ERROR_UNSUPPORTED, "the kernel needs nftables with NAT and reject: %.300s",
              nft_ctx_get_error_buffer(session));
    error_blame_shortage(error_message());
    nft_ctx_free(session);
    return NULL;
}

struct nft_ctx *rules_load(const char *rules)
{
    return run(rules, 0);
}

char *rules_list(void)
{
    struct nft_ctx *session = run("list ruleset", NFT_CTX_OUTPUT_JSON | NFT_CTX_OUTPUT_TERSE);

    if (!session)
        return NULL;
    char *text = xstrdup(nft_ctx_get_output_buffer(session));
    nft_ctx_free(session);
    return text;
}
