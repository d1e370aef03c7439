#include "format/xlsx/workbook.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "format/xlsx/fields.h"

enum { MOST_LINKS = 2 * TN_XLSX_MOST_TABS };

typedef struct {
    const char *id, *type, *target;
} relationship;

typedef struct {
    unsigned long id;
    tn_xlsx_format format;
} custom_format;

/* The state for any one part. */
typedef struct part {
    tn_xml_handler handler;
    tn_status (*element)(struct part *part, const char *name, const char **attributes);
    tn_arena *arena;
    tn_xlsx_workbook *book;

    tn_bytes folder; /* of the part whose relationships these are, with its slash */
    relationship *links;
    size_t link_count;

    custom_format *customs;
    size_t custom_count;
    bool lists_formats, lists_styles;
} part;

static bool is(const char *text, const char *word) {
    return text && strcmp(text, word) == 0;
}

static bool is_true(const char *text) {
    return is(text, "1") || is(text, "true");
}

static const char *attribute(const char **attributes, const char *name) {
    const char *value = tn_xml_find_attribute(attributes, name);
    return value ? value : "";
}

static void on_start(tn_xml_handler *handler, const char *name, const char **attributes) {
    part *p = TN_OWNER(handler, part, handler);
    if (tn_check(p->arena->cx) == TN_OK)
        (void)p->element(p, name, attributes);
}

static void on_end(tn_xml_handler *handler, const char *name) {
    part *p = TN_OWNER(handler, part, handler);
    p->lists_formats &= !is(name, "numFmts");
    p->lists_styles &= !is(name, "cellXfs");
}

static tn_status walk(part *p, const tn_zip_member *member) {
    tn_arena scratch;
    tn_arena_init(&scratch, p->arena->cx);
    tn_source *source;
    p->handler = (tn_xml_handler){on_start, on_end, NULL};
    tn_status status = tn_zip_open_member(&scratch, p->book->archive, member, &source);
    if (status == TN_OK)
        status = tn_xml_walk(&scratch, source, &p->handler);
    tn_arena_release(&scratch);
    return status;
}

static tn_status add_link(part *p, const char *name, const char **attributes) {
    if (!is(name, "Relationship"))
        return TN_OK;
    if (p->link_count == MOST_LINKS)
        return tn_fail(p->arena->cx, "%s has more than %d parts", tn_source_name(p->book->archive),
                       MOST_LINKS);
    const char *type = strrchr(attribute(attributes, "Type"), '/');
    const char *target = attribute(attributes, "Target");
    tn_bytes folder = *target == '/' ? tn_bytes_of("") : p->folder;
    target += strspn(target, "/");
    while (strncmp(target, "./", 2) == 0 || strncmp(target, "../", 3) == 0) {
        for (folder.size -= folder.size && target[1] == '.';
             folder.size && folder.data[folder.size - 1] != '/';)
            folder.size--;
        target = strchr(target, '/') + 1;
    }
    TN_APPEND(p->arena, p->links, p->link_count,
              (relationship){tn_arena_copy(p->arena, tn_bytes_of(attribute(attributes, "Id"))),
                             tn_arena_copy(p->arena, tn_bytes_of(type ? type + 1 : "")),
                             tn_arena_printf(p->arena, "%.*s%s", TN_SPLAT(folder), target)});
    return tn_check(p->arena->cx);
}

/* Those of the part with this name, which is empty for the package itself. */
static tn_status read_links(part *p, const char *name) {
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    p->folder = (tn_bytes){name, (size_t)(base - name)};
    p->links = NULL;
    p->link_count = 0;
    p->element = add_link;
    const char *path = tn_arena_printf(p->arena, "%.*s_rels/%s.rels", TN_SPLAT(p->folder), base);
    const tn_zip_member *member = path ? tn_zip_find(&p->book->directory, path) : NULL;
    return member ? walk(p, member) : tn_check(p->arena->cx);
}

static tn_status find_target(const part *p, const char *target, const tn_zip_member **member) {
    if ((*member = tn_zip_find(&p->book->directory, target)))
        return TN_OK;
    return tn_fail(p->arena->cx, "%s is damaged: it lacks its part %s",
                   tn_source_name(p->book->archive), tn_show(tn_bytes_of(target)).text);
}

static const tn_zip_member *find_by_type(const part *p, const char *type) {
    for (size_t i = 0; i < p->link_count; i++)
        if (is(p->links[i].type, type))
            return tn_zip_find(&p->book->directory, p->links[i].target);
    return NULL;
}

static tn_status add_tab(part *p, const char **attributes) {
    const char *state = attribute(attributes, "state"), *id = attribute(attributes, "id");
    char *name = tn_arena_copy(p->arena, tn_bytes_of(attribute(attributes, "name")));
    if (!name)
        return TN_FAILED;
    name[tn_xlsx_unescape(name, strlen(name))] = '\0';
    tn_xlsx_tab tab = {name, .is_hidden = is(state, "hidden") || is(state, "veryHidden")};
    for (size_t i = 0; i < p->link_count; i++)
        if (is(p->links[i].id, id) && is(p->links[i].type, "worksheet"))
            TN_TRY(find_target(p, p->links[i].target, &tab.cells));
    if (p->book->tab_count == TN_XLSX_MOST_TABS)
        return tn_fail(p->arena->cx, "%s has more than %d sheets", tn_source_name(p->book->archive),
                       TN_XLSX_MOST_TABS);
    TN_APPEND(p->arena, p->book->tabs, p->book->tab_count, tab);
    return TN_OK;
}

static tn_status read_setting(part *p, const char *name, const char **attributes) {
    tn_xlsx_workbook *book = p->book;
    if (is(name, "sheet"))
        return add_tab(p, attributes);
    if (is(name, "workbookPr") && is_true(attribute(attributes, "date1904")))
        book->epoch = TN_XLSX_1904;
    if (is(name, "fileVersion") && is(attribute(attributes, "appName"), "Calc") &&
        book->epoch == TN_XLSX_1900)
        book->epoch = TN_XLSX_1899;
    if (is(name, "calcPr"))
        book->awaits_calculation = is_true(attribute(attributes, "fullCalcOnLoad"));
    return TN_OK;
}

static tn_status refuse_package(tn_context *cx, const tn_xlsx_workbook *book,
                                const tn_zip_member *main_part) {
    const char *name = tn_source_name(book->archive);
    const bool is_binary = main_part && tn_has_suffix(tn_bytes_of(main_part->name), ".bin");
    if (is_binary ||
        (tn_zip_find(&book->directory, "mimetype") && tn_zip_find(&book->directory, "content.xml")))
        return tn_fail(cx, "%s is %s, which tenon does not read; save it as .xlsx or CSV", name,
                       is_binary ? "an .xlsb workbook" : "an OpenDocument file, such as .ods");
    if (main_part)
        return tn_fail(cx, "%s is an Office document, but has no sheets", name);
    if (tn_has_suffix(tn_bytes_of(name), ".zip"))
        return tn_fail(cx, "%s is an archive within another; unzip the outer one first", name);
    return tn_fail(cx,
                   "%s is a zip archive, but no workbook; to read the files in it, give it a name "
                   "that ends in .zip",
                   name);
}

tn_status tn_xlsx_workbook_open(tn_arena *arena, tn_source *archive, tn_xlsx_workbook *book) {
    *book = (tn_xlsx_workbook){.archive = archive, .longest_text = tn_record_limit(arena->cx)};
    TN_TRY(tn_zip_list(arena, archive, &book->directory));
    part p = {.arena = arena, .book = book};
    TN_TRY(read_links(&p, ""));
    const tn_zip_member *main_part = find_by_type(&p, "officeDocument");
    if (!main_part)
        main_part = tn_zip_find(&book->directory, "xl/workbook.xml");
    if (!main_part || tn_has_suffix(tn_bytes_of(main_part->name), ".bin"))
        return refuse_package(arena->cx, book, main_part);
    TN_TRY(read_links(&p, main_part->name));
    book->strings = find_by_type(&p, "sharedStrings");
    for (size_t i = 0; i < p.link_count; i++)
        if (is(p.links[i].type, "styles")) /* without them, dates would pass for numbers */
            TN_TRY(find_target(&p, p.links[i].target, &book->styles));
    p.element = read_setting;
    TN_TRY(walk(&p, main_part));
    return book->tab_count ? TN_OK : refuse_package(arena->cx, book, main_part);
}

static int compare_ids(const void *a, const void *b) {
    const custom_format *x = a, *y = b;
    return (x->id > y->id) - (x->id < y->id);
}

static tn_xlsx_format format_with_id(part *p, unsigned long id) {
    if (!p->custom_count)
        return tn_xlsx_builtin_format(id);
    if (!p->book->format_count)
        qsort(p->customs, p->custom_count, sizeof *p->customs, compare_ids);
    const custom_format *custom = bsearch(&(custom_format){.id = id}, p->customs, p->custom_count,
                                          sizeof *custom, compare_ids);
    return custom ? custom->format : tn_xlsx_builtin_format(id);
}

static tn_status read_style(part *p, const char *name, const char **attributes) {
    p->lists_formats |= is(name, "numFmts");
    p->lists_styles |= is(name, "cellXfs");
    const unsigned long id = strtoul(attribute(attributes, "numFmtId"), NULL, 10);
    if (p->lists_formats && is(name, "numFmt") && p->custom_count < TN_XLSX_MOST_FORMATS) {
        custom_format custom = {id, {0}};
        TN_TRY(tn_xlsx_format_parse(p->arena, attribute(attributes, "formatCode"), &custom.format));
        TN_APPEND(p->arena, p->customs, p->custom_count, custom);
    } else if (p->lists_formats && is(name, "numFmt")) {
        return tn_fail(p->arena->cx, "%s has more than %d number formats",
                       tn_source_name(p->book->archive), TN_XLSX_MOST_FORMATS);
    } else if (p->lists_styles && is(name, "xf")) {
        const tn_xlsx_format format = format_with_id(p, id);
        TN_APPEND(p->arena, p->book->formats, p->book->format_count, format);
    }
    return TN_OK;
}

tn_status tn_xlsx_workbook_read_formats(tn_arena *arena, tn_xlsx_workbook *book) {
    part p = {.element = read_style, .arena = arena, .book = book};
    return book->styles ? walk(&p, book->styles) : TN_OK;
}
