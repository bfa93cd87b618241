/* Files of the source tree that are built into a program. GNUmakefile must name them. */
#pragma once

/* Defines `symbol` as the text of the file, whose path is from the top of the tree. */
#define EMBED(symbol, path)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection");      \
    extern const char(symbol)[] __attribute__((visibility("hidden")))
