/* A thread takes the lock, reads a block, and keeps what lies before the block's last record. It
 * then parses that as a document of its own, between the tags of the records' ancestors. Where a
 * block has no such cut, the thread parses it under the lock, and its piece goes on. */
#include "io/xml_stream.h"

#include <expat.h>

#include "base/bytes.h"
#include "base/dynamic_library.h"
#include "base/threads.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(XML_ParserCreate) X(XML_ParserFree) X(XML_SetUserData) X(XML_SetElementHandler)              \
    X(XML_SetCharacterDataHandler) X(XML_SetStartDoctypeDeclHandler) X(XML_Parse)                  \
    X(XML_SetXmlDeclHandler) X(XML_StopParser) X(XML_GetErrorCode) X(XML_ErrorString)
// clang-format on
TN_DYNAMIC_LIBRARY(expat, "libexpat.so.1", "libexpat1", FUNCTIONS);

/* Blocks are this small until the first record has been seen. */
#define FIRST_BLOCK (8 * TN_KIB)

struct tn_xml_stream {
    tn_context *cx;
    tn_source *source;
    const char *record; /* NULL if the document is one piece */

    /* These are fixed from the first record on. */
    tn_buffer marker; /* `<`, and the record's name with its prefix */
    tn_buffer declaration;
    tn_buffer openers, closers; /* the tags of the ancestors */
    size_t record_depth;

    pthread_mutex_t lock;
    tn_buffer rest; /* read, and in no piece yet */
    bool has_begun, has_ended, skips_records;
    tn_xml_handler *const *handlers;
    size_t count, taken;
};

typedef struct {
    tn_xml_stream *stream;
    tn_xml_handler *handler;
    XML_Parser parser;
    size_t depth;
    bool seeks_record;
    bool is_started; /* the handler has heard of a part of it */
    tn_buffer text;
} piece;

static const char *local_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

const char *tn_xml_find_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(local_name(*attributes), name) == 0 && strncmp(*attributes, "xmlns:", 6) != 0)
            return attributes[1];
    return NULL;
}

static void refuse(piece *p, const char *reason) {
    tn_record_failure(p->stream->cx, TN_FAILED, "%s has bad XML: %s",
                      tn_source_name(p->stream->source), reason);
    expat.XML_StopParser(p->parser, XML_FALSE);
}

/* Of the last tag that starts before `end`. */
static size_t tag_start(const tn_buffer *tags, size_t end) {
    const char *tag = end ? memrchr(tags->data, '<', end) : NULL;
    return tag ? (size_t)(tag - tags->data) : 0;
}

static void seek_record(piece *p, const char *name) {
    tn_xml_stream *s = p->stream;
    if (strcmp(local_name(name), s->record) != 0 || !p->depth) {
        tn_buffer_printf(&s->openers, "<%s>", name);
        return;
    }
    p->seeks_record = false;
    s->record_depth = p->depth;
    tn_buffer_printf(&s->marker, "<%s", name);
    for (size_t end = s->openers.size, start; end; end = start) {
        start = tag_start(&s->openers, end);
        tn_buffer_printf(&s->closers, "</%.*s", (int)(end - start - 1),
                         s->openers.data + start + 1);
    }
}

static void on_start(void *state, const char *name, const char **attributes) {
    piece *p = state;
    if (TN_UNLIKELY(p->seeks_record))
        seek_record(p, name);
    if (TN_UNLIKELY(++p->depth > TN_MOST_DEPTH))
        refuse(p, "elements are nested too deep");
    p->handler->start(p->handler, local_name(name), attributes);
}

static void on_end(void *state, const char *name) {
    piece *p = state;
    if (TN_UNLIKELY(p->seeks_record))
        p->stream->openers.size = tag_start(&p->stream->openers, p->stream->openers.size);
    p->depth--;
    if (p->handler->end)
        p->handler->end(p->handler, local_name(name));
}

static void on_text(void *state, const char *text, int size) {
    tn_xml_handler *handler = ((piece *)state)->handler;
    handler->text(handler, (tn_bytes){text, (size_t)size});
}

static void on_declaration(void *state, const char *version, const char *encoding, int standalone) {
    (void)version, (void)standalone;
    if (encoding)
        tn_buffer_printf(&((piece *)state)->stream->declaration,
                         "<?xml version='1.0' encoding='%s'?>", encoding);
}

static void on_doctype(void *state, const char *name, const char *system_id, const char *public_id,
                       int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    refuse(state, "a DTD is not allowed");
}

static tn_status feed(piece *p, tn_bytes text, bool is_final) {
    if (expat.XML_Parse(p->parser, text.data, (int)text.size, is_final) != XML_STATUS_OK)
        refuse(p, expat.XML_ErrorString(expat.XML_GetErrorCode(p->parser)));
    return tn_check(p->stream->cx);
}

static tn_status begin_piece(piece *p) {
    tn_xml_stream *s = p->stream;
    if (!(p->parser = expat.XML_ParserCreate(NULL)))
        return tn_fail(s->cx, "cannot read %s: out of memory", tn_source_name(s->source));
    expat.XML_SetUserData(p->parser, p);
    expat.XML_SetStartDoctypeDeclHandler(p->parser, on_doctype);
    p->depth = s->record_depth;
    p->seeks_record = !s->has_begun && s->record;
    p->is_started = false;
    if (s->has_begun) {
        TN_TRY(feed(p, tn_buffer_view(&s->declaration), false));
        TN_TRY(feed(p, tn_buffer_view(&s->openers), false));
    } else {
        expat.XML_SetXmlDeclHandler(p->parser, on_declaration);
    }
    s->has_begun = true;
    expat.XML_SetElementHandler(p->parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(p->parser, p->handler->text ? on_text : NULL);
    return TN_OK;
}

/* The first `<` from `from` on that this byte follows, or else `end`. */
static const char *find_opener(const char *from, const char *end, char second) {
    for (const char *at = from + 1; at < end && (at = memchr(at, second, (size_t)(end - at))); at++)
        if (at[-1] == '<')
            return at - 1;
    return end;
}

/* Offsets in a text, outside its comments, CDATA sections and processing instructions; 0 if there
 * is none. */
typedef struct {
    size_t last_record, last_tag;
} cuts;

static void note_cuts(tn_bytes text, const char *from, const char *to, tn_bytes marker,
                      cuts *found) {
    for (const char *at = to; (at = memrchr(from, '<', (size_t)(at - from)));) {
        const size_t offset = (size_t)(at - text.data);
        found->last_tag = tn_max(found->last_tag, offset);
        if (!marker.size)
            return;
        if ((size_t)(to - at) > marker.size && !memcmp(at, marker.data, marker.size) &&
            strchr(" \t\r\n/>", at[marker.size])) {
            found->last_record = offset;
            return;
        }
    }
}

static cuts find_cuts(tn_bytes text, tn_bytes marker) {
    const char *from = text.data, *end = from + text.size;
    const char *bang = find_opener(from, end, '!'), *query = find_opener(from, end, '?');
    for (cuts found = {0};;) {
        const char *section = bang < query ? bang : query;
        note_cuts(text, from, section + (section < end), marker, &found);
        if (end - section < 3)
            return found;
        const char *closer = section == query    ? "?>"
                             : section[2] == '-' ? "-->"
                             : section[2] == '[' ? "]]>"
                                                 : ">";
        const char *inside = section + (section[2] == '-' && end - section > 3 ? 4 : 2);
        if (!(from = memmem(inside, (size_t)(end - inside), closer, strlen(closer))))
            return found;
        bang = bang < from ? find_opener(from, end, '!') : bang;
        query = query < from ? find_opener(from, end, '?') : query;
    }
}

/* Leaves the piece's last text in `p->text`, still to be parsed. */
static tn_status read_piece(piece *p) {
    tn_xml_stream *s = p->stream;
    tn_buffer *text = &p->text;
    text->size = 0;
    tn_buffer_append(text, tn_buffer_view(&s->rest).data, s->rest.size);
    s->rest.size = 0;
    for (;;) {
        if (text->size > tn_record_limit(s->cx))
            return tn_fail(s->cx, "%s has a text over the limit of %s; raise --memory",
                           tn_source_name(s->source), tn_show_size(tn_record_limit(s->cx)).text);
        const size_t block =
            tn_max(p->seeks_record ? FIRST_BLOCK : TN_XML_PIECE_SIZE - FIRST_BLOCK, text->size);
        char *room = tn_buffer_room(text, block);
        size_t got;
        TN_TRY(room ? tn_source_read(s->source, room, block, &got) : TN_FAILED);
        text->size += got;
        if ((s->has_ended = got < block))
            return TN_OK;
        const cuts found = find_cuts(tn_buffer_view(text), tn_buffer_view(&s->marker));
        if (found.last_record && s->skips_records && !p->is_started) {
            memmove(text->data, text->data + found.last_record, text->size -= found.last_record);
            TN_TRY(tn_check(s->cx));
            continue;
        }
        if (found.last_record) {
            tn_buffer_append(&s->rest, text->data + found.last_record,
                             text->size - found.last_record);
            text->size = found.last_record;
            tn_buffer_append(text, s->closers.data, s->closers.size);
            return tn_check(s->cx);
        }
        p->is_started = true;
        TN_TRY(feed(p, (tn_bytes){text->data, found.last_tag}, false));
        memmove(text->data, text->data + found.last_tag, text->size -= found.last_tag);
    }
}

/* Leaves `p->parser` NULL if no piece is left. */
static tn_status take_piece(piece *p) {
    tn_xml_stream *s = p->stream;
    TN_TRY(tn_check(s->cx));
    if (s->has_ended || s->taken == s->count)
        return TN_OK;
    p->handler = s->handlers[s->taken++];
    TN_TRY(begin_piece(p));
    return read_piece(p);
}

static tn_status parse_pieces(void *stream, size_t thread) {
    (void)thread;
    tn_xml_stream *s = stream;
    piece p = {.stream = s, .text.cx = s->cx};
    tn_status status;
    do {
        p.parser = NULL;
        pthread_mutex_lock(&s->lock);
        status = take_piece(&p);
        pthread_mutex_unlock(&s->lock);
        if (status == TN_OK && p.parser)
            status = feed(&p, tn_buffer_view(&p.text), true);
        expat.XML_ParserFree(p.parser);
    } while (status == TN_OK && p.parser);
    tn_buffer_release(&p.text);
    return status;
}

tn_status tn_xml_stream_new(tn_arena *arena, tn_source *source, const char *record,
                            tn_xml_stream **stream) {
    TN_TRY(tn_library_load(arena->cx, &expat_library));
    tn_xml_stream *s;
    TN_NEW(s, arena, 1);
    *s = (tn_xml_stream){arena->cx, source, record, .lock = PTHREAD_MUTEX_INITIALIZER};
    tn_buffer *const buffers[] = {&s->marker, &s->declaration, &s->openers, &s->closers, &s->rest};
    for (size_t i = 0; i < TN_COUNT(buffers); i++)
        TN_TRY(tn_buffer_init_in(buffers[i], arena));
    *stream = s;
    return TN_OK;
}

tn_status tn_xml_stream_parse(tn_xml_stream *stream, tn_xml_handler *const *handlers, size_t count,
                              size_t threads, size_t *parsed) {
    stream->handlers = handlers;
    stream->count = count;
    stream->taken = 0;
    const tn_status status =
        tn_threads_run(stream->cx, tn_min(threads, count), parse_pieces, stream);
    *parsed = stream->taken;
    return status;
}

void tn_xml_stream_skip_records(tn_xml_stream *stream) {
    stream->skips_records = true;
}

bool tn_xml_stream_has_ended(const tn_xml_stream *stream) {
    return stream->has_ended;
}

tn_status tn_xml_walk(tn_arena *arena, tn_source *source, tn_xml_handler *handler) {
    tn_xml_stream *stream;
    size_t parsed;
    TN_TRY(tn_xml_stream_new(arena, source, NULL, &stream));
    return tn_xml_stream_parse(stream, &handler, 1, 1, &parsed);
}
