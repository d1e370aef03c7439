/* Large XML documents as events, parsed by expat. A document that is a long list of records is cut
 * into pieces before a record's start tag, and threads parse the pieces side by side. A document
 * with a DTD is refused. */
#pragma once

#include "io/source.h"

/* Receives the events of one piece, on any one thread. Element names have lost their namespace
 * prefix. A handler reports a failure by recording it in the context. `end` and `text` may be
 * NULL. */
typedef struct tn_xml_handler {
    /* `attributes` is name, value, name, value, and so on up to a NULL. */
    void (*start)(struct tn_xml_handler *handler, const char *name, const char **attributes);
    void (*end)(struct tn_xml_handler *handler, const char *name);
    void (*text)(struct tn_xml_handler *handler, tn_bytes text);
} tn_xml_handler;

/* About the size of a piece, and what each thread holds to parse one. */
#define TN_XML_PIECE_SIZE (128 * TN_KIB)
#define TN_XML_THREAD_MEMORY (4 * TN_XML_PIECE_SIZE)

typedef struct tn_xml_stream tn_xml_stream;

/* `record` is the local name of elements that are all siblings. The stream lives as long as
 * `arena`, and the source must too. */
TN_MUST_USE tn_status tn_xml_stream_new(tn_arena *arena, tn_source *source, const char *record,
                                        tn_xml_stream **stream);

/* Parses the next pieces, one for each handler, or fewer at the end of the document. Where the
 * pieces are cut depends on the document alone. */
TN_MUST_USE tn_status tn_xml_stream_parse(tn_xml_stream *stream, tn_xml_handler *const *handlers,
                                          size_t count, size_t threads, size_t *parsed);

/* Says that only what follows the last record is wanted. Most pieces before that are then read but
 * not parsed, so handlers hear of only some records. */
void tn_xml_stream_skip_records(tn_xml_stream *stream);

bool tn_xml_stream_has_ended(const tn_xml_stream *stream);

/* Parses a whole document on this thread. */
TN_MUST_USE tn_status tn_xml_walk(tn_arena *arena, tn_source *source, tn_xml_handler *handler);

/* The value of the attribute with this local name, or NULL. */
const char *tn_xml_find_attribute(const char **attributes, const char *name);
