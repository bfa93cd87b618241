/* Loads nftables rules into the current network namespace. */
#pragma once

/* Returns the session, on which a table with `flags owner` depends; or NULL. */
struct nft_ctx *rules_load(const char *rules);

/* The rule set as JSON text, which the caller frees; or NULL. */
char *rules_list(void);
