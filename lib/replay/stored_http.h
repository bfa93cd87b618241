/* HTTP messages as an archive stores them: whole, in memory, and from any server of any age. */
#pragma once

#include "base/buf.h"

/* Bytes that belong to somebody else. */
struct span {
    char *at;
    size_t length;
};

struct stored_message {
    struct span first_line, fields, body;
    int status;  /* 0 if it is no response */
    bool is_cut; /* its body is shorter than its headers say */
};

/* Takes a line from the front of `rest`. It is false if no line ends there. */
bool stored_take_line(struct span *rest, struct span *line);

/* Likewise the lines up to an empty one. A WARC's own headers are written as HTTP's are. */
bool stored_take_fields(struct span *rest, struct span *fields);

/* Takes the next field, and returns its value, or NULL at the end. The caller frees the value. */
char *stored_next_field(struct span *fields, struct span *name);

/* The value of the first field of this name, which the caller frees; or NULL. */
char *stored_field(struct span fields, const char *name);

/* It joins the chunks of a body where they lie, so it may be called only once for `block`. */
struct stored_message stored_message_read(struct span block);
