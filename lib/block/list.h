/*
 * Block lists, read once into a hash table by host. The table is a sealed file in memory that has
 * no pointers, so a worker uses it as it is, whether it was forked or started afresh.
 */
#pragma once

#include "block/rule.h"

struct block_list;

/*
 * Reads these files, and returns a descriptor of their table. `notes` gains a message for each
 * that has rules which cannot be used. One that has no others is ERROR_INPUT.
 */
int block_list_compile(const struct strings *paths, struct strings *notes);

/* The descriptor may be closed afterwards. */
struct block_list *block_list_map(int fd);
void block_list_free(struct block_list *list);

/* Steps through the rules of exactly this host. *place starts at 0. They belong to the list. */
bool block_list_next(const struct block_list *list, const char *host, size_t *place,
                     struct block_rule *rule);
