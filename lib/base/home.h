/* Where fcvm keeps things: $FCVM_HOME, else the XDG data directory. */
#pragma once

/* The absolute path of a folder there, which the caller frees; or its descriptor. Both make it. */
char *home_path(const char *folder);
int home_open(const char *folder);
