/* The text is respelt on its way in, so that the scanner has one way of quoting to know. */
#include "format/csv/escapes.h"

#include "io/filter.h"

enum { STEP = 16 * 1024 };

typedef struct {
    tn_filter base;
    tn_source *input;
    char quote, escape, delim;
    char previous;
    bool is_quoted;
    bool is_escaped; /* the next byte is the one that an escape stood before */
} respeller;

/* A quote opens at the start of a field, or opens again as the second of a doubled pair. */
static bool may_open(const respeller *r) {
    return r->previous == r->delim || r->previous == r->quote ||
           strchr("\n\r,\t;|\x01 ", r->previous);
}

/* Takes the first `count` bytes of `text`, which has one more unless the input ends there. */
static char *respell(respeller *r, tn_bytes text, size_t count, char *out) {
    for (size_t at = 0; at < count; r->previous = text.data[at++]) {
        char byte = text.data[at], next = at + 1 < text.size ? text.data[at + 1] : '\0';
        if (r->is_escaped) {
            r->is_escaped = false;
        } else if (r->is_quoted && byte == r->escape && (next == r->quote || next == r->escape)) {
            r->is_escaped = true;
            if (next == r->escape)
                continue;
            byte = r->quote;
        } else if (byte == r->quote) {
            r->is_quoted = !r->is_quoted && may_open(r);
        }
        *out++ = byte;
    }
    return out;
}

static tn_status pull(tn_filter *filter, char *into, size_t size, size_t *got) {
    respeller *r = TN_OWNER(filter, respeller, base);
    for (*got = 0; *got < size;) {
        size_t wanted = tn_min(size - *got, STEP);
        tn_bytes text;
        TN_TRY(tn_source_peek(r->input, wanted + 1, &text));
        if (!text.size)
            break;
        size_t count = tn_min(text.size, wanted);
        *got = (size_t)(respell(r, text, count, into + *got) - into);
        tn_source_skip(r->input, count);
    }
    return TN_OK;
}

tn_status tn_csv_respell_escapes(tn_arena *arena, const tn_read_options *options,
                                 tn_source **source) {
    char quote = options->has_quote ? options->quote : '"';
    if (!options->escape || !quote || options->escape == quote)
        return TN_OK;
    TN_TRY(tn_source_skip_bom(*source));
    respeller *r;
    TN_NEW(r, arena, 1);
    *r = (respeller){.base = {.pull = pull,
                              .codec = tn_source_codec(*source),
                              .codec_memory = tn_source_codec_memory(*source)},
                     .input = *source,
                     .quote = quote,
                     .escape = options->escape,
                     .delim = options->delim,
                     .previous = '\n'};
    return tn_source_wrap(arena, &r->base, source);
}
