/* The findings of an audit, as text and as JSON. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "api/audit.h"
#include "base/glyph.h"
#include "base/redact.h"

enum { WIDTH_OFF_TERMINAL = 120, DETAIL_INDENT = 4, CONTINUATION_INDENT = 4 };

static const struct {
    const char *json_name, *phrase;
    const char *option;                 /* of `join`; may be NULL */
    const char *before_key, *after_key; /* the SQL that removes the difference */
} differences[TN_DIFFERENCE_COUNT] = {
    [TN_IN_ZEROS] = {"leading_zeros", "leading zeros", "--numeric", "ltrim(", ", '0')"},
    [TN_IN_CASE] = {"letter_case", "letter case", "--ignore-case", "lower(", ")"},
    [TN_IN_ACCENTS] = {"accents", "accents", NULL, "strip_accents(", ")"},
    [TN_IN_SPACES] = {"outer_spaces", "outer spaces", NULL, "trim(", ")"},
    [TN_IN_SEVERAL] = {"several", "a mix of small differences", NULL,
                       "ltrim(lower(strip_accents(trim(", "))), '0')"},
    [TN_IN_ONE_EDIT] = {"one_edit", .phrase = "one edit"},
};

typedef struct {
    tn_buffer *text;
    size_t width;
    bool is_for_join; /* the command, whose options are advised in place of SQL */
    size_t indent, column;
} report;

static void start_line(report *r, size_t indent) {
    tn_buffer_printf(r->text, "%s%*s", r->text->size ? "\n" : "", (int)indent, "");
    r->indent = r->column = indent;
}

/* Appends text that is not to be broken, after a space or on a new line. */
static void add_unbroken(report *r, tn_bytes text) {
    const size_t width = tn_glyph_width(text, SIZE_MAX);
    if (r->column > r->indent) {
        const bool fits = r->column + 1 + width <= r->width;
        const size_t spaces = fits ? 1 : r->indent + CONTINUATION_INDENT;
        tn_buffer_printf(r->text, "%s%*s", fits ? "" : "\n", (int)spaces, "");
        r->column = fits ? r->column + 1 : spaces;
    }
    while (text.size) {
        const tn_glyph glyph = tn_glyph_take(&text);
        tn_buffer_append(r->text, glyph.text, glyph.size);
    }
    r->column += width;
}

/* Appends a phrase, which is broken at its spaces only if no line could hold it. */
TN_PRINTF(2) static void add(report *r, const char *format, ...) {
    char phrase[TN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase, sizeof phrase, format, arguments);
    va_end(arguments);
    const char *rest = phrase;
    if (r->indent + CONTINUATION_INDENT + tn_glyph_width(tn_bytes_of(rest), SIZE_MAX) > r->width)
        for (const char *space; (space = strpbrk(rest, " \n")); rest = space + 1)
            add_unbroken(r, (tn_bytes){rest, (size_t)(space - rest)});
    add_unbroken(r, tn_bytes_of(rest));
}

static tn_bytes take_part(const char **key) {
    const tn_bytes part = {*key, strcspn(*key, TN_KEY_PART_SEPARATOR)};
    *key = part.data[part.size] ? part.data + part.size + 1 : NULL;
    return part;
}

static void append_shown(tn_shown *shown, const char *text) {
    strncat(shown->text, text, sizeof shown->text - strlen(shown->text) - 1);
}

static bool is_null_part(tn_bytes part) {
    return tn_bytes_equal(part, tn_bytes_of(TN_AUDIT_NULL_PART));
}

static tn_shown show_part(tn_bytes part) {
    return is_null_part(part) ? (tn_shown){"NULL"} : tn_show(part);
}

static tn_shown show_key(const char *key) {
    if (!strpbrk(key, TN_KEY_PART_SEPARATOR))
        return show_part(tn_bytes_of(key));
    tn_shown shown = {"("};
    while (key) {
        append_shown(&shown, show_part(take_part(&key)).text);
        append_shown(&shown, key ? ", " : ")");
    }
    return shown;
}

/* Lists each key once, though groups that differ in other columns may share it. */
static size_t list_examples(const tn_audit_tally *tally, const tn_audit_example **list) {
    size_t count = 0;
    for (const tn_audit_example *e = tally->examples; e < tally->examples + TN_AUDIT_EXAMPLES;
         e++) {
        bool is_new = e->key && (*e->key || e->nearest);
        for (size_t i = 0; is_new && i < count; i++)
            is_new = strcmp(list[i]->key, e->key) != 0;
        if (is_new)
            list[count++] = e;
    }
    return count;
}

tn_shown tn_show_match_rate(const tn_audited_side *side) {
    const unsigned hundredths =
        side->rows ? (unsigned)((tn_int128)side->tallies[TN_MATCHED].rows * 10000 / side->rows)
                   : 10000;
    tn_shown shown;
    snprintf(shown.text, sizeof shown.text, "%g%%", hundredths / 100.0);
    return shown;
}

static bool is_plain_name(const char *name) {
    bool is = name && *name;
    for (; is && *name; name++)
        is = isalnum((unsigned char)*name) || *name == '_';
    return is;
}

/* Two serial numbers are often one edit apart too, so this advice has a condition. */
static void add_fuzzy_remedy(report *r, const tn_audited_side *sides) {
    const char *left = sides[0].key, *right = sides[1].key;
    add(r, "if they are typos,");
    if (r->is_for_join && is_plain_name(left) && is_plain_name(right)) {
        add(r, "try --fuzzy %s=%s --edits 1", left, right);
        add(r, "in place of --on");
        return;
    }
    add(r, r->is_for_join ? "try tenon sql with" : "try");
    if (left && right && strcmp(left, right) != 0)
        add(r, "levenshtein(%s, %s) <= 1", left, right);
    else if (is_plain_name(left) && is_plain_name(sides[0].name) && is_plain_name(sides[1].name))
        add(r, "levenshtein(%s.%s, %s.%s) <= 1", sides[0].name, left, sides[1].name, left);
    else
        add(r, "a levenshtein() of at most 1");
}

static void add_remedy(report *r, const tn_audited_join *join, tn_difference difference) {
    const char *left = join->sides[0].key, *right = join->sides[1].key;
    const char *before = differences[difference].before_key;
    const char *after = differences[difference].after_key;
    if (difference == TN_IN_ONE_EDIT) {
        add_fuzzy_remedy(r, join->sides);
        return;
    }
    if (r->is_for_join && differences[difference].option) {
        add(r, "try %s", differences[difference].option);
        return;
    }
    add(r, r->is_for_join ? "try tenon sql with" : "try");
    if (left && right && strcmp(left, right) != 0)
        add(r, "%s%s%s = %s%s%s", before, left, after, before, right, after);
    else
        add(r, "%s%s%s on both sides", before, left ? left : "key", after);
}

/* A difference that the left side has shown needs only its count on the right. */
static void add_near_misses(report *r, const tn_audited_join *join, const tn_audited_side *side) {
    const tn_audit_tally *shown = side == join->sides ? NULL : join->sides[0].tallies;
    size_t repeats = 0;
    for (tn_difference difference = 0; difference < TN_DIFFERENCE_COUNT; difference++) {
        const tn_audit_tally *tally = &side->tallies[difference];
        if (!tally->rows)
            continue;
        if (shown && shown[difference].rows) {
            repeats++;
            continue;
        }
        start_line(r, DETAIL_INDENT + 2);
        add(r, "%s would match but for %s,", tn_show_count(tally->rows).text,
            differences[difference].phrase);
        add(r, "such as %s and %s;", show_key(tally->examples->key).text,
            show_key(tally->examples->nearest).text);
        add_remedy(r, join, difference);
    }
    if (!repeats)
        return;
    start_line(r, DETAIL_INDENT + 2);
    add(r, "likewise");
    for (tn_difference difference = 0; difference < TN_DIFFERENCE_COUNT; difference++)
        if (side->tallies[difference].rows && shown[difference].rows)
            add(r, "%s for %s%s", tn_show_count(side->tallies[difference].rows).text,
                differences[difference].phrase, --repeats ? "," : "");
}

static void add_side(report *r, const tn_audited_join *join, const tn_audited_side *side) {
    const tn_audit_tally *matched = &side->tallies[TN_MATCHED];
    const tn_audit_tally *unmatched = &side->tallies[TN_UNMATCHED];
    const uint64_t null_keys = side->tallies[TN_NULL_KEY].rows;
    start_line(r, 2);
    add(r, "%s:", side->name);
    if (!side->rows) {
        add(r, "no rows");
        return;
    }
    add(r, "%s row%s,", tn_show_count(side->rows).text, tn_plural(side->rows));
    add(r, "%s matched (%s)", tn_show_count(matched->rows).text, tn_show_match_rate(side).text);
    const tn_audit_example *examples[TN_AUDIT_EXAMPLES];
    if (matched->examples->weight > 1) {
        start_line(r, DETAIL_INDENT);
        add(r, "largest fan-out:");
        add(r, "%s partners", tn_show_count(matched->examples->weight).text);
        if (matched->examples->key && *matched->examples->key)
            add(r, "for %s", show_key(matched->examples->key).text);
    }
    if (null_keys) {
        start_line(r, DETAIL_INDENT);
        add(r, "%s with a NULL key", tn_show_count(null_keys).text);
    }
    if (!unmatched->rows)
        return;
    const size_t count = list_examples(unmatched, examples);
    start_line(r, DETAIL_INDENT);
    add(r, "%s unmatched%s", tn_show_count(unmatched->rows).text, count ? "," : "");
    for (size_t i = 0; i < count; i++)
        add(r, "%s%s%s", i ? "" : "such as ", show_key(examples[i]->key).text,
            i + 1 < count ? "," : "");
    add_near_misses(r, join, side);
}

void tn_audit_describe(const tn_audit *audit, size_t width, bool is_for_join, tn_buffer *out) {
    report r = {out, width ? width : WIDTH_OFF_TERMINAL, .is_for_join = is_for_join};
    for (size_t i = 0; i < audit->count; i++) {
        const tn_audited_join *join = &audit->joins[i];
        start_line(&r, 0);
        add(&r, "Join %zu:", i + 1);
        add(&r, "%s", join->sides[0].name);
        add(&r, "with %s", join->sides[1].name);
        if (*join->condition)
            add(&r, "on %s", join->condition);
        for (size_t s = 0; !join->obstacle && s < 2; s++)
            add_side(&r, join, &join->sides[s]);
        if (join->obstacle) {
            start_line(&r, 2);
            add(&r, "not audited:");
            add(&r, "%s", join->obstacle);
        }
    }
    tn_buffer_printf(out, "%s\n", audit->count ? "" : "No join to audit");
}

/* JSON holds only UTF-8, so any other text is given as a message would show it. */
static json_t *text_json(tn_bytes text) {
    json_t *json = tn_holds_secret(text) ? NULL : json_stringn(text.data, text.size);
    return json ? json : json_string(tn_show_bare(text).text);
}

static json_t *key_json(const char *key) {
    json_t *parts = json_array();
    while (key) {
        const tn_bytes part = take_part(&key);
        json_array_append_new(parts, is_null_part(part) ? json_null() : text_json(part));
    }
    return parts;
}

static json_t *examples_json(const tn_audit_tally *tally) {
    const tn_audit_example *examples[TN_AUDIT_EXAMPLES];
    json_t *list = json_array();
    for (size_t i = 0, count = list_examples(tally, examples); i < count; i++)
        json_array_append_new(
            list, json_pack("{so so*}", "key", key_json(examples[i]->key), "nearest",
                            examples[i]->nearest ? key_json(examples[i]->nearest) : NULL));
    return list;
}

static json_t *tally_json(const tn_audit_tally *tally) {
    return json_pack("{sI so}", "rows", (json_int_t)tally->rows, "examples", examples_json(tally));
}

static json_t *side_json(const tn_audited_join *join, const tn_audited_side *side) {
    const tn_audit_tally *matched = &side->tallies[TN_MATCHED];
    json_t *near = join->has_near_misses ? json_object() : NULL;
    for (size_t i = 0; near && i < TN_DIFFERENCE_COUNT; i++)
        json_object_set_new(near, differences[i].json_name, tally_json(&side->tallies[i]));
    return json_pack("{so sI sI sf s{sI so} sI so so*}", "name", text_json(tn_bytes_of(side->name)),
                     "rows", (json_int_t)side->rows, "matched", (json_int_t)matched->rows,
                     "match_rate", side->rows ? (double)matched->rows / (double)side->rows : 1,
                     "largest_fan_out", "partners", (json_int_t)matched->examples->weight, "key",
                     key_json(matched->examples->key), "null_keys",
                     (json_int_t)side->tallies[TN_NULL_KEY].rows, "unmatched",
                     tally_json(&side->tallies[TN_UNMATCHED]), "near_misses", near);
}

json_t *tn_audit_json(const tn_audit *audit) {
    json_t *list = json_array();
    for (const tn_audited_join *join = audit->joins; join < audit->joins + audit->count; join++) {
        json_t *entry = json_pack("{so}", "condition", text_json(tn_bytes_of(join->condition)));
        if (join->obstacle)
            json_object_set_new(entry, "not_audited", text_json(tn_bytes_of(join->obstacle)));
        for (size_t s = 0; !join->obstacle && s < 2; s++)
            json_object_set_new(entry, s ? "right" : "left", side_json(join, &join->sides[s]));
        json_array_append_new(list, entry);
    }
    return list;
}
