/* A workflow's graph, with Oozie's rules for names, cycles, forks and joins. */
#include <ctype.h>

#include "base/bytes.h"
#include "base/text.h"
#include "workflow/oozie/job.h"

enum { MOST_NODES = 2000, LONGEST_NAME = 128 };

#define refuse(job, element, ...) tn_oozie_refuse((job)->arena->cx, job, element, __VA_ARGS__)

tn_oozie_node *tn_oozie_find_node(const tn_oozie_job *job, const char *name) {
    for (size_t i = 0; i < job->node_count; i++)
        if (strcmp(job->nodes[i].name, name) == 0)
            return &job->nodes[i];
    return NULL;
}

static bool is_name(const char *name) {
    const char *at = name;
    while (isalnum((uint8_t)*at) || *at == '_' || *at == '-')
        at++;
    return !*at && at - name <= LONGEST_NAME && (isalpha((uint8_t)*name) || *name == '_');
}

static tn_status add_node(tn_oozie_job *job, const tn_xml *element) {
    static const char *const kinds[] = {"start", "end",  "kill",  "decision",
                                        "fork",  "join", "action"};
    static const char *const others[] = {"parameters", "global", "credentials", "info"};
    for (size_t i = 0; i < TN_COUNT(others); i++)
        if (strcmp(element->name, others[i]) == 0)
            return TN_OK;
    tn_oozie_node node = {.element = element, .name = tn_xml_attribute(element, "name")};
    while (strcmp(element->name, kinds[node.kind]) != 0)
        if (++node.kind == TN_COUNT(kinds))
            return refuse(job, element, "a workflow has no <%s>", element->name);
    if (node.kind == TN_OOZIE_START)
        node.name = ":start:";
    else if (!node.name || !is_name(node.name))
        return refuse(job, element,
                      "<%s> needs a name of up to %d letters, digits, _ and -, that starts with a "
                      "letter or _",
                      element->name, LONGEST_NAME);
    if (tn_oozie_find_node(job, node.name))
        return refuse(job, element, "two nodes are called %s", node.name);
    if (job->node_count == MOST_NODES)
        return refuse(job, element, "a workflow may have %d nodes at most", MOST_NODES);
    TN_APPEND(job->arena, job->nodes, job->node_count, node);
    return TN_OK;
}

static tn_status add_transition(tn_oozie_job *job, tn_oozie_node *node, const tn_xml *element) {
    const char *attribute = node->kind == TN_OOZIE_FORK ? "start" : "to";
    const char *name = tn_xml_attribute(element, attribute);
    if (!name)
        return refuse(job, element, "<%s> needs the attribute `%s`", element->name, attribute);
    tn_oozie_node *to = tn_oozie_find_node(job, name);
    if (!to || to->kind == TN_OOZIE_START)
        return refuse(job, element, "there is no node called %s", tn_show(tn_bytes_of(name)).text);
    TN_APPEND(job->arena, node->transitions, node->transition_count,
              (tn_oozie_transition){element, to});
    return TN_OK;
}

static tn_status add_transitions(tn_oozie_job *job, tn_oozie_node *node, const tn_xml *parent,
                                 const char *name, bool may_repeat) {
    const tn_xml *first = tn_xml_child(parent, name);
    if (!first || (!may_repeat && tn_oozie_next_like(first)))
        return refuse(job, node->element, "%s needs %s <%s>", node->name,
                      may_repeat ? "a" : "exactly one", name);
    TN_EACH_CHILD (element, parent, name)
        TN_TRY(add_transition(job, node, element));
    return TN_OK;
}

static tn_status link_action(tn_oozie_job *job, tn_oozie_node *node) {
    for (const tn_xml *child = node->element->children; child; child = child->next) {
        if (strcmp(child->name, "ok") == 0 || strcmp(child->name, "error") == 0 ||
            strcmp(child->name, "info") == 0)
            continue;
        if (node->body)
            return refuse(job, child, "%s has both <%s> and <%s>", node->name, node->body->name,
                          child->name);
        node->body = child;
    }
    if (!node->body)
        return refuse(job, node->element, "%s has nothing to run", node->name);
    TN_TRY(add_transitions(job, node, node->element, "ok", false));
    return add_transitions(job, node, node->element, "error", false);
}

static tn_status link_node(tn_oozie_job *job, tn_oozie_node *node) {
    const tn_xml *cases = tn_xml_child(node->element, "switch");
    switch (node->kind) {
    case TN_OOZIE_START:
    case TN_OOZIE_JOIN: return add_transition(job, node, node->element);
    case TN_OOZIE_FORK: return add_transitions(job, node, node->element, "path", true);
    case TN_OOZIE_DECISION:
        TN_TRY(add_transitions(job, node, cases, "case", true));
        return add_transitions(job, node, cases, "default", false);
    case TN_OOZIE_ACTION: return link_action(job, node);
    default: return TN_OK;
    }
}

/* One path of a fork. */
typedef struct {
    const tn_oozie_node *fork; /* NULL outside every fork */
    size_t path;
} branch;

typedef struct {
    enum { UNSEEN, OPEN, CLOSED } search; /* of the search for cycles */
    bool is_reached, is_reached_by_ok;
    branch latest, by_ok;
    const tn_oozie_node *partner; /* a fork's join, or a join's fork */
} mark;

static tn_status find_cycle(const tn_oozie_job *job, mark *marks, const tn_oozie_node *node) {
    mark *own = &marks[node - job->nodes];
    if (own->search == OPEN)
        return refuse(job, node->element, "the transitions from %s lead back to it", node->name);
    if (own->search == CLOSED)
        return TN_OK;
    own->search = OPEN;
    for (size_t i = 0; i < node->transition_count; i++)
        TN_TRY(find_cycle(job, marks, node->transitions[i].to));
    own->search = CLOSED;
    return TN_OK;
}

static tn_status walk(const tn_oozie_job *job, mark *marks, const tn_oozie_node *node, branch in,
                      bool is_ok);

static tn_status meet_join(const tn_oozie_job *job, mark *marks, const tn_oozie_node *join,
                           branch in, bool is_ok) {
    if (!in.fork)
        return refuse(job, join->element, "the join %s can be reached with no fork", join->name);
    mark *own = &marks[join - job->nodes], *fork = &marks[in.fork - job->nodes];
    if (fork->partner && fork->partner != join)
        return refuse(job, in.fork->element, "the paths of the fork %s end in both %s and %s",
                      in.fork->name, fork->partner->name, join->name);
    if (own->partner && own->partner != in.fork)
        return refuse(job, join->element, "the join %s ends both the forks %s and %s", join->name,
                      own->partner->name, in.fork->name);
    fork->partner = join;
    own->partner = in.fork;
    return walk(job, marks, join->transitions->to, fork->latest, is_ok);
}

/* A node that only errors lead to may be shared by the paths of a fork. */
static tn_status walk(const tn_oozie_job *job, mark *marks, const tn_oozie_node *node, branch in,
                      bool is_ok) {
    mark *own = &marks[node - job->nodes];
    if (node->kind == TN_OOZIE_JOIN)
        return meet_join(job, marks, node, in, is_ok);
    if (node->kind == TN_OOZIE_END && in.fork)
        return refuse(job, in.fork->element, "a path of the fork %s reaches %s without a join",
                      in.fork->name, node->name);
    if (is_ok && own->is_reached_by_ok && node->transition_count && own->by_ok.fork == in.fork &&
        own->by_ok.path != in.path)
        return refuse(job, node->element, "%s would run twice: two paths of a fork lead to it",
                      node->name);
    if (own->is_reached && (own->latest.fork == in.fork || node->kind == TN_OOZIE_FORK) &&
        (own->is_reached_by_ok || !is_ok))
        return TN_OK;
    own->is_reached = true;
    own->is_reached_by_ok |= is_ok;
    own->latest = in;
    own->by_ok = is_ok ? in : own->by_ok;
    for (size_t i = 0; i < node->transition_count; i++)
        TN_TRY(walk(job, marks, node->transitions[i].to,
                    node->kind == TN_OOZIE_FORK ? (branch){node, i} : in,
                    is_ok && (node->kind != TN_OOZIE_ACTION || i == 0)));
    return TN_OK;
}

tn_status tn_oozie_build_graph(tn_oozie_job *job) {
    for (const tn_xml *element = job->root->children; element; element = element->next)
        TN_TRY(add_node(job, element));
    const tn_xml *end = tn_xml_child(job->root, "end");
    if (!(job->start = tn_oozie_find_node(job, ":start:")) || !end || tn_oozie_next_like(end))
        return refuse(job, job->root, "a workflow needs one <start> and one <end>");
    for (size_t i = 0; i < job->node_count; i++)
        TN_TRY(link_node(job, &job->nodes[i]));
    mark *marks;
    TN_NEW(marks, job->arena, job->node_count);
    TN_TRY(find_cycle(job, marks, job->start));
    const char *validates = tn_properties_get(&job->properties, "oozie.wf.validate.ForkJoin");
    return validates && strcasecmp(validates, "false") == 0
               ? TN_OK
               : walk(job, marks, job->start, (branch){0}, true);
}

const tn_xml *tn_oozie_next_like(const tn_xml *element) {
    const tn_xml *next = element->next;
    while (next && strcmp(next->name, element->name) != 0)
        next = next->next;
    return next;
}
