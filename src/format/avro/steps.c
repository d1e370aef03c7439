#include "format/avro/steps.h"

static void choose_skip(tn_avro_step *step, const tn_avro_node *node) {
    static const size_t raw_sizes[TN_AVRO_UNION + 1] = {
        [TN_AVRO_BOOLEAN] = 1, [TN_AVRO_FLOAT] = sizeof(float), [TN_AVRO_DOUBLE] = sizeof(double)};
    tn_avro_kind kind = node->kind;
    step->size = kind == TN_AVRO_FIXED ? node->count : raw_sizes[kind];
    if (kind == TN_AVRO_INT || kind == TN_AVRO_LONG || kind == TN_AVRO_ENUM)
        step->operation = TN_STEP_SKIP_NUMBER;
    else if (kind == TN_AVRO_BYTES || kind == TN_AVRO_STRING)
        step->operation = TN_STEP_SKIP_SIZED;
    else if (node->is_empty || (step->size && step->size < TN_SLACK))
        step->operation = TN_STEP_SKIP_RAW;
}

static tn_avro_operation read_operation(const tn_avro_node *node) {
    bool is_decimal = node->type.kind == TN_DECIMAL;
    if (node->special || node->type.kind == TN_TIME || node->type.scale > TN_MOST_DIGITS)
        return TN_STEP_GENERAL;
    switch (node->kind) {
    case TN_AVRO_BOOLEAN: return TN_STEP_BOOLEAN;
    case TN_AVRO_INT: return TN_STEP_INT;
    case TN_AVRO_LONG: return TN_STEP_LONG;
    case TN_AVRO_FLOAT: return TN_STEP_FLOAT;
    case TN_AVRO_DOUBLE: return TN_STEP_DOUBLE;
    case TN_AVRO_STRING: return TN_STEP_STRING;
    case TN_AVRO_ENUM: return TN_STEP_ENUM;
    case TN_AVRO_BYTES: return is_decimal ? TN_STEP_DECIMAL : TN_STEP_BYTES;
    case TN_AVRO_FIXED: return is_decimal ? TN_STEP_FIXED_DECIMAL : TN_STEP_GENERAL;
    default: return TN_STEP_GENERAL;
    }
}

/* The reader's type, if the writer's bytes can be read as that just as they are. */
static const tn_avro_node *read_directly(const tn_avro_plan *plan) {
    if (plan->action == TN_AVRO_TO_BRANCH)
        plan = plan->parts[0];
    return plan->action == TN_AVRO_COPY ? plan->reader : NULL;
}

/* The same for a branch of the writer's union. */
static const tn_avro_node *read_branch_directly(const tn_avro_plan *plan, size_t branch) {
    return plan->action == TN_AVRO_COPY ? plan->reader->branches[branch]
                                        : read_directly(plan->parts[branch]);
}

void tn_avro_step_specialise(tn_avro_step *step) {
    const tn_avro_node *present = tn_avro_nullable_of(step->written);
    size_t branch = present && step->written->branches[1] == present;
    if (present) {
        step->tag_size = 1;
        step->tag_mask = UINT8_MAX;
        step->value_tag = branch ? 2 : 0;
        bool takes_null = !step->plan || read_branch_directly(step->plan, !branch);
        step->null_tag = takes_null ? 2 - step->value_tag : TN_STEP_NO_TAG;
    }
    if (!step->plan) {
        choose_skip(step, present ? present : step->written);
        return;
    }
    const tn_avro_node *node =
        present ? read_branch_directly(step->plan, branch) : read_directly(step->plan);
    if (!node)
        return;
    step->operation = read_operation(node);
    step->size = node->count;
    step->symbols = node->symbols;
    step->blank =
        (tn_value){.kind = (uint16_t)node->type.kind, .scale = (uint16_t)node->type.scale};
}
