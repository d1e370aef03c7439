#include "format/xlsx/strings.h"

#include "format/xlsx/fields.h"
#include "format/xlsx/paged.h"

typedef struct {
    tn_xml_handler handler;
    const tn_xlsx_workbook *book;
    tn_xlsx_string item;
    tn_buffer fields;
    tn_buffer ends;  /* a uint64_t for each field */
    char apart[128]; /* from the next piece, which another thread writes */
} piece;

struct tn_xlsx_strings {
    const tn_xlsx_limits *limits;
    tn_xml_stream *stream; /* NULL if the workbook has no table */
    tn_xml_handler **handlers;
    size_t step; /* the pieces to parse next; it doubles, so a look at the first rows is cheap */
    tn_paged fields, offsets;
    uint64_t count;
};

static void on_start(tn_xml_handler *handler, const char *name, const char **attributes) {
    (void)attributes;
    tn_xlsx_string_start(&TN_OWNER(handler, piece, handler)->item, name);
}

static void on_end(tn_xml_handler *handler, const char *name) {
    piece *p = TN_OWNER(handler, piece, handler);
    tn_xlsx_string_end(&p->item, name);
    if (name[0] != 's' || name[1] != 'i' || name[2])
        return;
    tn_xlsx_put_text(&p->fields, tn_buffer_view(&p->item.text));
    tn_buffer_append(&p->ends, &(uint64_t){p->fields.size}, sizeof(uint64_t));
    p->item.text.size = 0;
}

static void on_text(tn_xml_handler *handler, tn_bytes text) {
    piece *p = TN_OWNER(handler, piece, handler);
    tn_buffer *into = tn_xlsx_string_text(&p->item);
    if (into)
        tn_xlsx_append_text(into, text, p->book);
}

tn_status tn_xlsx_strings_new(tn_arena *arena, const tn_xlsx_workbook *book,
                              const tn_xlsx_limits *limits, tn_xlsx_strings **strings) {
    TN_NEW(*strings, arena, 1);
    tn_xlsx_strings *s = *strings;
    s->limits = limits;
    s->step = 1;
    if (!book->strings)
        return TN_OK;
    tn_source *source;
    TN_TRY(tn_zip_open_member(arena, book->archive, book->strings, &source));
    TN_TRY(tn_xml_stream_new(arena, source, "si", &s->stream));
    TN_NEW(s->handlers, arena, limits->pieces);
    for (size_t i = 0; i < limits->pieces; i++) {
        piece *p;
        TN_NEW(p, arena, 1);
        *p = (piece){.handler = {on_start, on_end, on_text}, .book = book};
        TN_TRY(tn_buffer_init_in(&p->item.text, arena));
        TN_TRY(tn_buffer_init_in(&p->fields, arena));
        TN_TRY(tn_buffer_init_in(&p->ends, arena));
        s->handlers[i] = &p->handler;
    }
    const size_t quarter = limits->string_memory / 4;
    TN_TRY(tn_paged_init(&s->fields, arena, 3 * quarter, limits->temp_dir));
    TN_TRY(tn_paged_init(&s->offsets, arena, quarter, limits->temp_dir));
    return tn_paged_append(&s->offsets, &(uint64_t){0}, sizeof(uint64_t));
}

static tn_status read_more(tn_xlsx_strings *s) {
    size_t parsed;
    TN_TRY(tn_xml_stream_parse(s->stream, s->handlers, s->step, s->limits->threads, &parsed));
    s->step = tn_min(2 * s->step, s->limits->pieces);
    for (size_t i = 0; i < parsed; i++) {
        piece *p = TN_OWNER(s->handlers[i], piece, handler);
        const size_t count = p->ends.size / sizeof(uint64_t);
        for (size_t n = 0; n < count; n++)
            ((uint64_t *)p->ends.data)[n] += s->fields.size;
        TN_TRY(tn_paged_append(&s->offsets, p->ends.data, p->ends.size));
        TN_TRY(tn_paged_append(&s->fields, p->fields.data, p->fields.size));
        s->count += count;
        p->ends.size = p->fields.size = 0;
    }
    return TN_OK;
}

tn_status tn_xlsx_strings_put(tn_xlsx_strings *strings, uint32_t index, tn_buffer *out,
                              bool *found) {
    while (index >= strings->count && strings->stream && !tn_xml_stream_has_ended(strings->stream))
        TN_TRY(read_more(strings));
    if (!(*found = index < strings->count))
        return TN_OK;
    uint64_t bounds[2];
    TN_TRY(tn_paged_read(&strings->offsets, index * sizeof *bounds, bounds, sizeof bounds));
    const size_t size = bounds[1] - bounds[0];
    char *room = tn_buffer_room(out, size);
    if (!room)
        return TN_FAILED;
    out->size += size;
    return tn_paged_read(&strings->fields, bounds[0], room, size);
}
