/* Records are files that anyone may have edited, or sent. */
#include "base/text.h"
#include "bench/analysis.h"
#include "bench/record.h"
#include "report/report.h"
#include "tap.h"

static const char *const lines[] = {
    "{'type':'attempt','arm':'a','site':0,'ms':5,'at_s':1,'stages':{'x':5},'cpu':{'ms':1}}",
    "{'type':'attempt','arm':'a','site':0,'error':{'code':'x'},'load':1}",
    "{'type':'dns','when':'before','hosts':[{'host':'h','resolved':false}]}",
    "{'type':'thumbnail','site':0,'jpeg':'AAAA'}",
    "{'type':'answers','captured':1}",
    "{'type':'session','step':0,'start':'cold','client_ms':9,'checkout_ms':2}",
    "{'type':'step','step':0,'rate':2,'restores':1,'ms':10,'cpu_ms':3}",
    "{'type':'point','side':'host','n':1,'pss_mib':9,'available_mib':8}",
    "{'type':'point','side':'host','n':2,'pss_mib':19,'available_mib':18}",
    "{'type':'end','seal':{'programs':{'p':'1'}}}"};

static cJSON *hostile_value(const char *key)
{
    static const char *const values[] = {"null", "[1,[]]", "{'<script>':{}}",     "-1e300", "1e300",
                                         "0",    "1e-300", "'<script>\\u001b[2J'"};
    cJSON *value = json_make(values[pick(COUNT(values))]);

    value->string = key ? xstrdup(key) : NULL;
    return value;
}

static void spoil(cJSON *json)
{
    for (cJSON *member = json->child, *next; member; member = next) {
        next = member->next;
        if (pick(25))
            spoil(member);
        else
            cJSON_ReplaceItemViaPointer(json, member, hostile_value(member->string));
    }
}

static void add_line(struct buf *text, cJSON *line, bool spoiled)
{
    if (spoiled)
        spoil(line);
    AUTO_FREE char *printed = json_print(line);
    buf_printf(text, "%s\n", printed);
    cJSON_Delete(line);
}

static void make_record(struct buf *text, bool spoiled)
{
    add_line(text,
             json_make("{'type':'begin','v':1,'kind':%s,'settings':{'arms':{'a':1}},'sites':['s'],"
                       "'host':{'cpu':'c'},'golden':{'vmm':'v'},'corpus':{'replayed':true},"
                       "'seal':{'problem':null,'programs':{'p':'1'}}}",
                       (const char *[]){"run", "load", "memory"}[pick(3)]),
             spoiled);
    for (size_t i = 0; i < COUNT(lines); i++)
        add_line(text, json_make(lines[i]), spoiled);
}

static int reported;

static bool hostile_text_stays_text(void)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf page = {0};

    make_record(&text, true);
    AUTO_JSON cJSON *record = record_parse(text.data, text.length);
    AUTO_JSON cJSON *analysis = record ? analysis_make(record) : NULL;
    if (!analysis)
        return error_code() == ERROR_INPUT;
    AUTO_JSON cJSON *records = json_make("[%j]", record);
    AUTO_FREE char *summary = report_summary(analysis);
    report_page(&page, analysis, records);
    reported++;
    return !strstr(page.data, "<script") && !strchr(summary, '\033') &&
           !json_true(analysis, "publishable");
}

static bool a_cut_loses_only_the_last_line(void)
{
    AUTO_BUF struct buf text = {0};
    const cJSON *member;
    int whole = 0, kept = 0;

    make_record(&text, false);
    size_t length = pick(text.length);
    for (size_t i = 0; i <= length; i++)
        whole += text.data[i] == '\n';
    AUTO_JSON cJSON *record = record_parse(text.data, length);
    cJSON_ArrayForEach (member, record)
        kept += cJSON_IsArray(member) ? cJSON_GetArraySize(member) : 1;
    return kept == whole;
}

int main(void)
{
    for_all(300, hostile_text_stays_text, "a spoiled record is refused, or reported as text");
    ok(reported > 100, "and many are reported");
    for_all(300, a_cut_loses_only_the_last_line, "a record cut anywhere keeps its whole lines");

    error_set(ERROR_INPUT,
              "cannot open /home/me/a.html or \"file:///home/me/b.html\" at http://x/y");
    AUTO_JSON cJSON *error = record_error("check");
    is(json_string(error, "message", NULL), "cannot open a.html or \"b.html\" at http://x/y",
       "an error in a record has no paths");
    return tap_done();
}
