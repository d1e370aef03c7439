/* Writes a table of GitHub Flavored Markdown, in which all data stays plain text. */
#include <ctype.h>

#include "base/glyph.h"
#include "data/print.h"
#include "format/table.h"

typedef struct {
    tn_writer writer;
    const tn_layout *layout;
    const char *nullstr;
} markdown;

typedef struct {
    tn_encoder encoder;
    const markdown *writer;
    tn_buffer scratch;
} markdown_encoder;

/* An underscore inside a word starts no emphasis, so `order_id` stays readable. */
static bool is_markup(tn_bytes text, size_t at) {
    if (text.data[at] == '_')
        return !at || at + 1 == text.size || !isalnum((uint8_t)text.data[at - 1]) ||
               !isalnum((uint8_t)text.data[at + 1]);
    return strchr("\\|*`[]<>&~$", text.data[at]);
}

static void put_escaped(tn_bytes text, tn_buffer *out) {
    for (size_t at = 0; at < text.size;) {
        const char byte = text.data[at];
        if (byte == '\n' || byte == '\r') {
            tn_buffer_append(out, "<br>", strlen("<br>"));
            at += 1 + (byte == '\r' && at + 1 < text.size && text.data[at + 1] == '\n');
        } else if (byte >= ' ' && byte <= '~') {
            if (is_markup(text, at++))
                tn_buffer_put(out, '\\');
            tn_buffer_put(out, byte);
        } else {
            tn_bytes rest = tn_bytes_after(text, at);
            const tn_glyph glyph = tn_glyph_take(&rest);
            tn_buffer_append(out, glyph.text, glyph.size);
            at = text.size - rest.size;
        }
    }
}

static void put_cell(tn_bytes text, tn_buffer *out) {
    tn_buffer_append(out, "| ", 2);
    put_escaped(text, out);
    tn_buffer_put(out, ' ');
}

static tn_status begin(tn_writer *writer, tn_buffer *out) {
    const tn_schema *schema = &TN_OWNER(writer, markdown, writer)->layout->schema;
    for (size_t c = 0; c < schema->count; c++)
        put_cell(tn_bytes_of(schema->columns[c].name), out);
    tn_buffer_printf(out, "|\n");
    for (size_t c = 0; c < schema->count; c++)
        tn_buffer_printf(out, "| ---%s ",
                         tn_kind_is_number(schema->columns[c].type.kind) ? ":" : "");
    tn_buffer_printf(out, "|\n");
    return tn_check(out->cx);
}

static tn_status encode(tn_encoder *encoder, const tn_batch *batch, size_t *row, tn_buffer *piece) {
    markdown_encoder *self = TN_OWNER(encoder, markdown_encoder, encoder);
    for (; *row < batch->rows && piece->size < TN_PIECE_SIZE; ++*row) {
        for (size_t c = 0; c < batch->width; c++) {
            const tn_value *value = &batch->columns[c].cells[*row];
            if (value->kind == TN_FAULT)
                return tn_raise(piece->cx, value);
            if (value->kind != TN_NULL)
                put_cell(tn_value_text(value, &self->scratch), piece);
            else if (self->writer->nullstr)
                put_cell(tn_bytes_of(self->writer->nullstr), piece);
            else
                tn_buffer_append(piece, "| *NULL* ", strlen("| *NULL* "));
        }
        tn_buffer_append(piece, "|\n", 2);
    }
    return tn_check(piece->cx);
}

static tn_status open_encoder(tn_writer *writer, tn_arena *arena, tn_encoder **encoder) {
    markdown_encoder *self;
    TN_NEW(self, arena, 1);
    *self = (markdown_encoder){{.encode = encode}, .writer = TN_OWNER(writer, markdown, writer)};
    *encoder = &self->encoder;
    return tn_buffer_init_in(&self->scratch, arena);
}

tn_status tn_markdown_writer_open(tn_arena *arena, const tn_layout *layout,
                                  const tn_write_options *options, tn_writer **writer) {
    markdown *self;
    TN_NEW(self, arena, 1);
    *self = (markdown){
        {.begin = begin, .open_encoder = open_encoder}, layout, options->values[TN_WRITE_NULLSTR]};
    *writer = &self->writer;
    return TN_OK;
}
