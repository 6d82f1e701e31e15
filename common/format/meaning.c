#include "common/format/meaning.h"

#include <ctype.h>

#include "common/format/text.h"

/* --- Identifiers --- */

/* Without a break before "id", only the word tells "userid" from "humid". */
static bool is_thing_with_id(struct span word)
{
    static const char *const things[] = {
        "account",   "case",     "client", "cust",    "customer", "device",      "doc",
        "emp",       "employee", "item",   "member",  "movie",    "object",      "order",
        "passenger", "patient",  "person", "player",  "product",  "record",      "row",
        "sample",    "session",  "store",  "student", "subject",  "transaction", "u",
        "user",      "uu",       NULL};
    return text_is_one_of(word, things);
}

/* "Customer No." and "account_number", but not "call_number". */
static bool is_numbered_thing(struct span name)
{
    static const char *const endings[] = {"no", "no.",  "nr",  "nr.", "number",
                                          "#",  "code", "key", NULL};
    for (const char *at = name.begin + 1; at < name.end; at++)
        if (text_is_one_of((struct span){at + (strchr("_ .-", *at) != NULL), name.end}, endings))
            return is_thing_with_id((struct span){name.begin, at});
    return false;
}

/* pandas saves its index without a name, and gives it these on a reset or on reading it back. */
bool name_is_index(const char *name, size_t column)
{
    static const char *const counters[] = {"row",  "no.",   "nr.",    "#",
                                           "s.no", "s.no.", "rownum", NULL};
    return text_starts_with(span_of(name), "Unnamed: 0") ||
           (column == 0 && (!*name || strcmp(name, "index") == 0 || strcmp(name, "level_0") == 0 ||
                            text_is_one_of(span_of(name), counters)));
}

bool name_is_identifier(const char *name)
{
    if (is_numbered_thing(span_of(name)))
        return true;
    const size_t length = strlen(name);
    if (length < 2 || strcasecmp(name + length - 2, "id") != 0)
        return false;
    if (length == 2 || is_thing_with_id((struct span){name, name + length - 2}))
        return true;
    /* "user_id" and "userId", but not "paid" or "ACID". */
    const char before = name[length - 3];
    return strchr("_ .-", before) || (islower((unsigned char)before) && name[length - 2] == 'I');
}

bool name_is_coordinate(const char *name)
{
    const bool counts = strlen(name) == 1 && strchr("inIN", *name);
    return text_is_letter(*name) && !counts && !name[1 + strspn(name + 1, "0123456789")];
}

/* --- Dates --- */

static bool is_letter(char c)
{
    return isalpha((unsigned char)c) || !isascii(c);
}

/* Words end at anything but a letter, and before the capital of "orderDate". The last is empty. */
static struct span word_after(struct span before)
{
    const char *at = before.end;
    while (*at && !is_letter(*at))
        at++;
    struct span word = {at, at + (*at != '\0')};
    while (is_letter(*word.end) &&
           !(text_is_small_letter(word.end[-1]) && isupper((unsigned char)*word.end)))
        word.end++;
    return word;
}

static bool means_date(struct span word)
{
    static const char *const dates[] = {
        "date",     "datetime", "timestamp", "dob",     "birthday", "birthdate",   "orderdate",
        "shipdate", "duedate",  "startdate", "enddate", "hiredate", "invoicedate", "fecha",
        "дата",     "Дата",     "日期",      "日付",    NULL};
    /* German and Dutch join their words. */
    return text_is_one_of(word, dates) ||
           (span_size(word) >= strlen("datum") &&
            strncasecmp(word.end - strlen("datum"), "datum", strlen("datum")) == 0);
}

static bool is_timestamp(struct span word)
{
    static const char *const units[] = {"s",  "sec", "seconds", "ms",   "millis", "us",
                                        "µs", "ns",  "utc",     "unix", NULL};
    const struct span next = word_after(word);
    return text_is_one_of(word, (const char *const[]){"timestamp", NULL}) &&
           (!*word.end || (text_is_one_of(next, units) && span_size(word_after(next)) == 0));
}

enum dating name_dating(const char *name)
{
    static const char *const whole_names[] = {"day",      "week",   "month", "created", "updated",
                                              "modified", "joined", "born",  "signup",  NULL};
    /* These relate some other quantity to a date. */
    static const char *const links[] = {"to",    "since", "from", "until", "before",
                                        "after", "by",    "per",  "at",    "on",
                                        "as",    "days",  "diff", "count", NULL};
    static const char *const events[] = {"created", "updated",    "modified", "deleted",
                                         "joined",  "registered", NULL};
    static const char *const ofs[] = {"of", "de", NULL};
    enum dating dating = text_is_one_of(span_of(name), whole_names) ? DATING_POSSIBLE : DATING_NONE;
    struct span before = {name, name};
    for (struct span word; span_size(word = word_after(before)); before = word) {
        const bool is_last = span_size(word_after(word)) == 0;
        if (text_is_one_of(word, links))
            return is_last && text_is_one_of(before, events) ? DATING_PLAIN : DATING_NONE;
        if (is_timestamp(word))
            return DATING_CERTAIN;
        if (means_date(word))
            dating = is_last ? DATING_PLAIN : DATING_POSSIBLE;
        else if (means_date(before) && before.begin == name &&
                 (text_is_one_of(word, ofs) || text_is_one_of(word, events)))
            dating = DATING_PLAIN;
    }
    return dating;
}
