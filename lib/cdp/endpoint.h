/* Finds a browser's WebSocket from the address of its debugging port. */
#pragma once

/* Fails with ERROR_USAGE unless it is a ws:// or http:// address. */
int endpoint_check(const char *address);

/* A ws:// URL, which the caller frees: `address` itself, or the one that an http:// one names. */
char *endpoint_find(const char *address, double deadline);
