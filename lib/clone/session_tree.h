/* The sessions of one client: its own, and those that it has attached inside that, at any depth. */
#pragma once

#include "clone/cdp_envelope.h"
#include "clone/root_session.h"

enum { SESSION_TREE_MAX = 4096 };

/* Zeroed, it is empty. */
struct session_tree {
    struct session_node *first; /* each comes after its parent */
    size_t count;
};

bool session_tree_has(const struct session_tree *tree, const char *id);

/* `parent` is NULL for the first. Returns false if the tree is full. */
bool session_tree_add(struct session_tree *tree, const char *id, const char *parent);

/* With all that are inside it. */
void session_tree_remove(struct session_tree *tree, const char *id);

/*
 * When a session ends, Chromium may undo two settings that another has made: a page's media type,
 * and where the default context's downloads go. The first of these remembers a command that makes
 * one, and the second sends such again: each for media, but for downloads only the `latest`, which
 * is the highest session_tree_latest() of all the browser's trees.
 */
void session_tree_note(struct session_tree *tree, const struct cdp_command *command);
void session_tree_restore(const struct session_tree *tree, struct channel *channel, size_t latest);

/* The rank of its newest setting for downloads, among all that have been noted; or 0. */
size_t session_tree_latest(const struct session_tree *tree);
