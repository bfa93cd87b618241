/*
 * A benchmark's record: DIR/record.jsonl, which may be gzipped afterwards. Each line is written
 * whole as soon as it is known, so a killed run keeps what it measured. See fc-reqbench(1).
 */
#pragma once

#include "base/json.h"

#define RECORD_FILE "record.jsonl"

enum { RECORD_VERSION = 1 };

/* A descriptor to add lines to. It never replaces a record. */
int record_create(const char *folder);

/* Writes `line` with this "type", and frees it. Threads may share the descriptor. */
int record_add(int record, const char *type, cJSON *line);

/* This thread's last error as {stage, code, message}, with every path cut to its last name. */
cJSON *record_error(const char *stage);

bool record_exists(const char *folder);

/*
 * An object, which the caller owns, with the "begin" line, the "end" line if there is one, and for
 * each other type an array of its lines. A last line that was cut short is left out.
 */
cJSON *record_load(const char *folder);
cJSON *record_parse(const char *text, size_t length);
