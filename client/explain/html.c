#include "client/explain/html.h"

#include <stdlib.h>

#include "common/base/numbers.h"

#define GOLDEN_ANGLE 137.508

static const char style[] =
    ":root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1b2130;--soft:#626b7d;"
    "--rule:#e3e6ec;--accent:#3b6fd4;--above:224 96 52;--below:52 120 214}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12151c;--card:#1b202a;--ink:#e6e9f0;"
    "--soft:#98a1b3;--rule:#2d3442;--accent:#7aa5f7}}\n"
    "body{margin:0 auto;padding:28px 20px;max-width:1080px;background:var(--page);color:var(--ink);"
    "font:14px/1.45 system-ui,sans-serif;font-variant-numeric:tabular-nums}\n"
    "h1{margin:0;font-size:26px;overflow-wrap:anywhere}h1 bdi{font-weight:400}\n"
    "h2{margin:0;font-size:16px}p{margin:2px 0 12px;color:var(--soft)}\n"
    "section,dl{margin:16px 0 0;padding:16px 20px;background:var(--card);"
    "border:1px solid var(--rule);border-radius:10px;overflow-x:auto}\n"
    "dl{display:flex;flex-wrap:wrap;gap:8px 48px}dt{color:var(--soft)}"
    "dd{margin:0;font-size:22px;font-weight:600}\n"
    ".pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(400px,100%),1fr));"
    "column-gap:16px}\n"
    ".note{margin:12px 0 0;padding:8px 14px;border-left:4px solid #e5a83b;border-radius:4px;"
    "background:#e5a83b22;color:var(--ink);overflow-wrap:anywhere}\n"
    ".name{display:inline-block;max-width:14em;overflow:hidden;text-overflow:ellipsis;"
    "white-space:nowrap;vertical-align:bottom}\n"
    /* Tables */
    "table{width:100%;border-collapse:collapse}\n"
    "th,td{padding:5px 10px;text-align:right;white-space:nowrap;border-top:1px solid var(--rule)}\n"
    "thead th{border:0;color:var(--soft);font-weight:400;vertical-align:bottom}\n"
    "tbody th,thead th:first-child{width:4%;text-align:left}\n"
    ".wide{width:80%;text-align:left;white-space:normal}\n"
    ".chosen{background:#3b6fd422;font-weight:600}\n"
    ".dot{display:inline-block;width:11px;height:11px;margin-right:7px;border-radius:50%}\n"
    ".trait{display:inline-block;margin:1px 4px 1px 0;padding:1px 8px;border-radius:5px;"
    "white-space:nowrap;background:var(--page)}.trait small{color:var(--soft)}\n"
    ".above{background:rgb(var(--above)/var(--tint,.14))}"
    ".below{background:rgb(var(--below)/var(--tint,.14))}\n"
    ".heat td,.heat th+th{padding:5px "
    "6px;text-align:center;font-size:13px}"
    ".heat td{border:2px solid var(--card)}.heat th{border:0}\n"
    ".crowded thead .name{writing-mode:vertical-rl;rotate:180deg;max-height:11em}\n"
    /* Plots */
    "svg{display:block;width:100%}svg text{fill:var(--soft);font-size:12px}\n"
    ".x,.y{margin:0;font-size:13px}.x{text-align:right}\n"
    ".grid{stroke:var(--rule);fill:none}.area{fill:var(--accent);opacity:.7}\n"
    ".line{fill:none;stroke:var(--accent);stroke-width:2;stroke-linejoin:round}"
    ".knot{fill:var(--accent)}.mark{stroke:rgb(var(--above));stroke-width:1.5;stroke-dasharray:4}\n"
    ".centres text{fill:var(--ink);font-size:15px;font-weight:700;text-anchor:middle;"
    "dominant-baseline:central;stroke:var(--card);stroke-width:4;stroke-linejoin:round;"
    "paint-order:stroke}\n"
    "footer{margin-top:16px;color:var(--soft);font-size:12px}\n";

void html_text(FILE *stream, const char *text)
{
    for (; *text; text++)
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'')
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
}

void html_column(FILE *stream, const struct clustering *clustering, size_t column)
{
    char *name = clustering_column_name(clustering, column);
    fputs("<bdi class=name title=\"", stream);
    html_text(stream, name);
    fputs("\">", stream);
    html_text(stream, name);
    fputs("</bdi>", stream);
    free(name);
}

static void put_between(FILE *stream, const char *before, const char *text, const char *after)
{
    fputs(before, stream);
    html_text(stream, text);
    fputs(after, stream);
}

void html_note(FILE *stream, const char *text)
{
    if (text)
        put_between(stream, "<p class=note>", text, "</p>\n");
}

void html_fact(FILE *stream, const char *label, struct figure value)
{
    fprintf(stream, "<div><dt>%s</dt><dd>%s</dd></div>\n", label, value.text);
}

void html_begin(const struct page *page, const char *title)
{
    FILE *stream = page->stream;
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta http-equiv=Content-Security-Policy "
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name=viewport content=\"width=device-width\">\n<title>%s ",
            title);
    html_text(stream, page->subject);
    fprintf(stream, "</title>\n<style>\n%s</style>\n<h1>%s ", style, title);
    put_between(stream, "<bdi>", page->subject, "</bdi></h1>\n");
    put_between(stream, "<p>", page->settings, "</p>\n");
    for (size_t w = 0; w < page->warnings->count; w++)
        html_note(stream, page->warnings->items[w]);
}

void html_end(const struct page *page)
{
    fputs("<footer>Made by lloyd " LLOYD_VERSION "</footer>\n</html>\n", page->stream);
}

struct figure html_colour(size_t cluster)
{
    static const struct figure palette[] = {{"#3b6fd4"}, {"#ee8a2b"}, {"#2fa36b"}, {"#d9475a"},
                                            {"#9160d1"}, {"#2bb3c9"}, {"#d6b41f"}, {"#e87fbe"},
                                            {"#96633f"}, {"#7f8a9c"}};
    if (cluster < COUNT_OF(palette))
        return palette[cluster];
    struct figure colour;
    snprintf(colour.text, sizeof colour.text, "hsl(%u,62%%,%u%%)",
             (unsigned)((size_t)((double)cluster * GOLDEN_ANGLE) % 360),
             (unsigned)(38 + cluster % 3 * 13));
    return colour;
}
