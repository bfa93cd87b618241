#include "lease/waiter.h"

#include "base/message.h"

static void tell(const struct waiter *waiter, int status, const char *code, const char *message)
{
    message_send(waiter->socket,
                 json_make("{'status':%d,'code':%s,'message':%s}", status, code, message), NULL);
}

void waiter_refuse(struct waiter *waiter, int status)
{
    if (waiter->connection)
        connection_refuse(waiter->connection, status);
    else
        tell(waiter, status, error_name(error_code()), error_message());
}

void waiter_report_failure(struct waiter *waiter, int status, const cJSON *descriptor)
{
    if (waiter->connection)
        connection_answer_json(waiter->connection, status, json_copy(descriptor));
    else
        tell(waiter, status, json_string(descriptor, "error.code", ""),
             json_string(descriptor, "error.message", ""));
}
