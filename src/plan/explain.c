/* Prints the physical plan as a tree, with each operator above its inputs. */
#include "engine/analysis.h"
#include "plan/plan.h"

/* Deeper levels are not indented further, so that the text grows no faster than the plan. */
enum { MOST_INDENT = 120 };

typedef struct {
    tn_arena arena;
    tn_buffer *out;
    tn_spool_visit *spools;
    const tn_analysis *analysis;
    char margin[MOST_INDENT + 4]; /* what starts each line, with the branches that pass it */
} printer;

static void print_details(const printer *p, const char *lines, int indent) {
    for (size_t size; lines && *lines; lines += size + (lines[size] != 0)) {
        size = strcspn(lines, "\n");
        if (size)
            tn_buffer_printf(p->out, "%.*s| %.*s\n", indent, p->margin, (int)size, lines);
    }
}

static void print_analysis(const printer *p, const tn_operator *op, int indent) {
    tn_buffer lines = {.cx = p->out->cx};
    if (p->analysis)
        tn_analysis_describe(p->analysis, op, &lines);
    print_details(p, lines.data, indent);
    tn_buffer_release(&lines);
}

static void print_scan(tn_buffer *out, const tn_row_source *scan) {
    const tn_dataset *dataset = scan->dataset;
    size_t files = tn_dataset_file_count(dataset), pruned = tn_dataset_pruned_count(dataset);
    uint64_t size = tn_dataset_stored_size(dataset);
    size_t columns = 0;
    for (const tn_scan_column *projected = scan->projection;
         projected < scan->projection + scan->projected_count; projected++)
        columns +=
            projected->kind == TN_SCAN_SPAN ? projected->count : projected->kind == TN_SCAN_COLUMN;

    columns = tn_min(columns, tn_dataset_schema(dataset)->count); /* a key may be in a span too */
    tn_buffer_printf(out, " %s: %zu column%s from ", tn_dataset_path(dataset), columns,
                     tn_plural(columns));
    if (pruned)
        tn_buffer_printf(out, "%zu of %zu files (%zu pruned), ", files, files + pruned, pruned);
    else if (files != 1)
        tn_buffer_printf(out, "%zu files, ", files);
    if (!files || !tn_dataset_file(dataset, 0)->url)
        tn_buffer_printf(out, "%s of ",
                         size == TN_UNKNOWN_SIZE ? "a pipe" : tn_show_size(size).text);
    tn_buffer_printf(out, "%s", tn_dataset_description(dataset));
}

/* To three digits, since an estimate has no more. */
static void print_estimate(tn_buffer *out, double rows) {
    uint64_t count = rows < 1e18 ? (uint64_t)(rows + 0.5) : UINT64_C(1000000000000000000), unit = 1;
    while (count / unit >= 1000)
        unit *= 10;
    count = (count + unit / 2) / unit * unit;
    if (count)
        tn_buffer_printf(out, "  (~%s row%s)", tn_show_count(count).text, tn_plural(count));
}

static tn_status print_operator(printer *p, const tn_operator *op, const char *label, int indent);

/* A lone input is indented. Several hang on branches. */
static tn_status print_inputs(printer *p, const tn_operator *op, int indent) {
    const size_t count = op->input_count + (op->body != NULL);
    const bool has_branches = count > 1;
    for (size_t i = 0; i < count; i++) {
        const tn_operator_input input =
            i < op->input_count ? op->inputs[i] : (tn_operator_input){op->body, .label = "step"};
        const int width = indent >= MOST_INDENT ? 0 : has_branches ? 3 : 2;
        tn_buffer_printf(p->out, "%.*s%.*s", indent, p->margin, width, has_branches ? "+- " : "  ");
        memcpy(p->margin + indent, i + 1 < count ? "|  " : "   ", (size_t)width);
        TN_TRY(print_operator(p, input.op, input.label, indent + width));
    }
    return TN_OK;
}

/* The first line's margin has been printed. */
static tn_status print_operator(printer *p, const tn_operator *op, const char *label, int indent) {
    tn_buffer *out = p->out;
    tn_spool_visit *visit = NULL;
    const size_t size = strcspn(op->title, "\n");
    if (label)
        tn_buffer_printf(out, "[%s] ", label);
    tn_buffer_printf(out, "%.*s", (int)size, op->title);
    if (op->source.dataset)
        print_scan(out, &op->source);
    if (op->type->role == TN_SPOOL) {
        TN_TRY(tn_spool_visit_find(&p->spools, &p->arena, op, &visit));
        tn_buffer_printf(out, " %zu%s", visit->number, visit->result ? ", as above" : "");
    }
    print_estimate(out, op->estimated_rows);
    tn_buffer_printf(out, "\n");
    print_details(p, op->title + size, indent);
    print_details(p, op->source.pushdown ? op->source.pushdown->summary : NULL, indent);
    if (visit && visit->result)
        return TN_OK;
    print_analysis(p, op, indent);
    if (visit)
        visit->result = visit;
    return print_inputs(p, op, indent);
}

static void print_output(tn_buffer *out, const tn_plan_output *output) {
    const tn_output_options *options = &output->options;
    const size_t columns = output->layout.schema.count;
    tn_buffer_printf(out, "Write %zu column%s to %s%s\n", columns, tn_plural(columns),
                     tn_output_is_standard(options) ? "standard output"
                     : options->is_staging          ? "a staging folder"
                                                    : options->path,
                     output->keeps_order ? ", in order" : "");
}

tn_status tn_plan_explain(const tn_plan *plan, tn_buffer *out) {
    const tn_plan_output only = {plan->options.output, plan->layout,
                                 .keeps_order = plan->keeps_order};
    tn_buffer_printf(out, "%zu job%s, within %s of memory\n", plan->job_count,
                     tn_plural(plan->job_count), tn_show_size(out->cx->memory).text);
    printer p = {.out = out, .analysis = plan->analysis, .margin = "  "};
    tn_arena_init(&p.arena, out->cx);
    tn_status status = TN_OK;
    for (size_t i = 0; status == TN_OK && i < tn_max(plan->output_count, 1); i++) {
        print_output(out, plan->output_count ? &plan->outputs[i] : &only);
        if (!i)
            print_analysis(&p, NULL, 0);
        tn_buffer_printf(out, "  ");
        status = print_operator(&p, tn_operator_of_output(plan->root, i), NULL, 2);
    }
    tn_arena_release(&p.arena);
    return status == TN_OK ? tn_check(out->cx) : status;
}
