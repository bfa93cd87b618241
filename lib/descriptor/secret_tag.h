/*
 * What tells apart requests that differ only in secrets of their own. It is a digest under a key
 * that never leaves $FCVM_HOME, so nobody who sees it can try guesses against it.
 */
#pragma once

/* The caller frees it. Where no key can be kept, it is different every time. */
char *secret_tag_of(const char *secrets);
