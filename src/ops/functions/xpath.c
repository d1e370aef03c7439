/* XPath 1.0 on a text of XML, by libxml2. It reads no external entity or DTD. A document is held
 * outside the budget, but only for the time of its row. */
#include <libxml/parser.h>
#include <libxml/xpath.h>

#include "base/dynamic_library.h"
#include "data/json/escapes.h"
#include "data/print.h"
#include "data/real.h"
#include "ops/expr/build.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(xmlInitParser) X(xmlReadMemory) X(xmlFreeDoc) X(xmlXPathNewContext) X(xmlXPathFreeContext)   \
    X(xmlXPathEval) X(xmlXPathFreeObject) X(xmlXPathConvertString) X(xmlXPathCastToNumber)         \
    X(xmlXPathCastToBoolean) X(xmlSetGenericErrorFunc)
// clang-format on
TN_DYNAMIC_LIBRARY(xml, "libxml2.so.2", "libxml2", FUNCTIONS);

static void ignore_message(void *state, const char *format, ...) {
    (void)state, (void)format;
}

static const char *value_of_node(const xmlNode *node) {
    if (node->type == XML_ATTRIBUTE_NODE)
        return node->children && node->children->content ? (const char *)node->children->content
                                                         : "";
    return node->type == XML_ELEMENT_NODE || node->type == XML_DOCUMENT_NODE ||
                   node->type == XML_NAMESPACE_DECL
               ? NULL
               : (const char *)node->content;
}

/* The texts and attributes among the nodes. An element has no value of its own. */
static tn_value list_values(const tn_call *call, const xmlNodeSet *nodes) {
    tn_buffer *out = call->scratch;
    for (int i = 0; nodes && i < nodes->nodeNr; i++) {
        const char *value = value_of_node(nodes->nodeTab[i]);
        const char *padded = value ? tn_arena_copy(call->arena, tn_bytes_of(value)) : NULL;
        if (!padded)
            continue;
        tn_buffer_put(out, out->size ? ',' : '[');
        (void)!tn_json_put_string(out, tn_bytes_of(padded));
    }
    tn_buffer_append(out, out->size ? "]" : "[]", out->size ? 1 : 2);
    return tn_call_built_text(call);
}

/* Hive's parser knows nothing of namespaces. libxml2 limits the depth. */
static void drop_namespaces(xmlNode *node) {
    for (; node; node = node->next)
        if (node->type == XML_ELEMENT_NODE) {
            node->ns = NULL;
            drop_namespaces(node->children);
        }
}

/* Frees `found`. */
static tn_value take_result(const tn_call *call, xmlXPathObject *found) {
    tn_value result = {0};
    switch (call->expr->type.kind) {
    case TN_BOOLEAN: result = tn_value_of_boolean(xml.xmlXPathCastToBoolean(found)); break;
    case TN_DOUBLE: result = tn_value_of_double(xml.xmlXPathCastToNumber(found)); break;
    case TN_STRING:
        if ((found = xml.xmlXPathConvertString(found)) && found->stringval)
            tn_buffer_printf(call->scratch, "%s", (const char *)found->stringval);
        result = tn_call_built_text(call);
        break;
    default:
        result = list_values(call, found->type == XPATH_NODESET ? found->nodesetval : NULL);
        result.kind = result.kind == TN_LIST ? TN_NESTED : result.kind;
    }
    xml.xmlXPathFreeObject(found);
    return result;
}

static tn_value evaluate(const tn_call *call, const tn_value *x) {
    const char *path = tn_arena_copy(call->arena, tn_value_bytes(&x[1]));
    if (!path || !*path || !x->size || x->size > INT32_MAX)
        return (tn_value){0};
    xml.xmlSetGenericErrorFunc(NULL, ignore_message); /* which is kept for each thread */
    xmlDoc *document =
        xml.xmlReadMemory(x->data, (int)x->size, NULL, "UTF-8",
                          XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_IGNORE_ENC);
    if (!document)
        return tn_call_fault(call, "%s is not XML", tn_value_show(x).text);
    drop_namespaces(document->children);
    xmlXPathContext *context = xml.xmlXPathNewContext(document);
    xmlXPathObject *found = NULL;
    if (context) {
        context->node = (xmlNode *)document;
        found = xml.xmlXPathEval((const xmlChar *)path, context);
    }
    const tn_value result =
        found ? take_result(call, found)
              : tn_call_fault(call, "%s is not an XPath", tn_value_show(&x[1]).text);
    xml.xmlXPathFreeContext(context);
    xml.xmlFreeDoc(document);
    return result;
}

static tn_status bind_xpath(tn_call_draft *draft) {
    tn_arena *arena = draft->builder->arena;
    TN_TRY(tn_library_load(arena->cx, &xml_library));
    xml.xmlInitParser();
    return draft->call.type.kind == TN_LIST
               ? tn_type_list(arena, (tn_type){.kind = TN_STRING}, &draft->call.type)
               : TN_OK;
}

#define XPATH(kind) "tt", kind, evaluate, .bind = bind_xpath, .can_fault = true

const tn_function tn_xpath_functions[] = {
    {"xpath", XPATH(TN_LIST)},
    {"xpath_string", XPATH(TN_STRING)},
    {"xpath_boolean", XPATH(TN_BOOLEAN)},
    {"xpath_number", XPATH(TN_DOUBLE)},
    {0},
};
