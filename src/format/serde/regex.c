/* RegexSerDe: each column is a group of `input.regex`, which must match the whole line. A line that
 * does not match is a row of NULLs. */
#include "data/regex.h"
#include "format/serde/rows.h"

typedef struct {
    tn_row_decoder base;
    const tn_regex *regex;
    tn_matcher *matcher;
} regex_decoder;

static tn_status split(tn_row_decoder *base, tn_bytes record, tn_arena *arena, tn_value *fields,
                       size_t count) {
    (void)arena;
    const regex_decoder *self = TN_OWNER(base, regex_decoder, base);
    const int outcome = tn_matcher_find(self->matcher, self->regex, record, 0, TN_SEARCH_FIRST);
    if (outcome < 0)
        base->problem = "input.regex takes too much time or memory on this line";
    const size_t *bounds = tn_matcher_offsets(self->matcher);
    for (size_t c = 1; outcome > 0 && c <= count; c++)
        if (bounds[2 * c] != PCRE2_UNSET)
            fields[c - 1] =
                tn_value_of_bytes(TN_STRING, (tn_bytes){record.data + bounds[2 * c],
                                                        bounds[2 * c + 1] - bounds[2 * c]});
    return TN_OK;
}

static tn_status decode(tn_row_decoder *decoder, const tn_value *records, size_t count,
                        tn_arena *arena, tn_vector *columns) {
    return tn_decode_by_splitting(decoder, split, records, count, arena, columns);
}

static void close_matcher(void *matcher) {
    tn_matcher_close(matcher);
}

static tn_status compile(regex_decoder *self, tn_arena *arena) {
    tn_context *cx = arena->cx;
    const tn_declared_table *table = self->base.table;
    const tn_bytes *pattern = tn_storage_get(&table->storage, "input.regex");
    if (!pattern)
        return tn_invalid(cx, "RegexSerDe needs the property input.regex");
    unsigned flags =
        TN_REGEX_JAVA | TN_REGEX_ONLY_LF | TN_REGEX_WHOLE | TN_REGEX_DOTALL | TN_REGEX_REUSED;
    if (tn_storage_flag(&table->storage, "input.regex.case.insensitive", false))
        flags |= TN_REGEX_CASELESS;
    if (!(self->regex = tn_regex_compile(arena, *pattern, flags)))
        return TN_FAILED;
    if (self->regex->error)
        return tn_invalid(cx, "input.regex %s is not a regular expression: %s",
                          tn_show(*pattern).text, tn_regex_show_error(self->regex->error).text);
    const uint32_t groups = self->regex->group_count;
    if (groups != table->columns.count)
        return tn_invalid(cx, "input.regex has %u group%s, but the table has %zu column%s", groups,
                          tn_plural(groups), table->columns.count, tn_plural(table->columns.count));
    return TN_OK;
}

tn_status tn_regex_decoder_new(tn_arena *arena, tn_row_decoder **decoder) {
    regex_decoder *self;
    TN_NEW(self, arena, 1);
    self->base = **decoder;
    self->base.decode = decode;
    *decoder = &self->base;
    TN_TRY(compile(self, arena));
    self->matcher = tn_matcher_open(arena->cx, self->regex);
    return self->matcher ? tn_arena_defer(arena, close_matcher, self->matcher) : TN_FAILED;
}
