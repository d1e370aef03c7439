/* The usual spelling of each scalar is read a word at a time, straight into its array. All others
 * go through format/serde/scalars.h. */
#include "format/serde/fields.h"

#include "data/plain_instant.h"
#include "data/real.h"
#include "format/serde/scalars.h"

static bool has_null_text(const tn_text_form *form) {
    return form->serde == TN_SERDE_LAZY_SIMPLE || form->serde == TN_SERDE_MULTI_DELIMIT ||
           form->serde == TN_SERDE_PIG_STORAGE;
}

/* Makes a field NULL if it is the form's text for that. */
static inline bool clear_if_null(const tn_text_form *form, tn_value *field) {
    if (field->size == form->null_text.size &&
        (!field->size || *field->data == *form->null_text.data) && has_null_text(form) &&
        tn_bytes_equal(tn_value_bytes(field), form->null_text))
        *field = (tn_value){0};
    return field->kind == TN_NULL;
}

static tn_value parse(const tn_text_form *form, tn_value *field, tn_type type, tn_arena *arena) {
    if (clear_if_null(form, field))
        return *field;
    return tn_text_form_is_pig(form)
               ? tn_pig_parse_scalar(tn_value_bytes(field), type, arena)
               : tn_hive_parse_scalar(form, tn_value_bytes(field), type, arena);
}

static tn_status set_null(tn_vector *vector, size_t row, tn_arena *arena) {
    if (!vector->validity)
        TN_TRY(tn_vector_own_validity(vector, arena));
    tn_bit_clear(vector->validity, row);
    return TN_OK;
}

/* Sets `*word` to the bits of the value, if the text has the usual form. For a numeric kind,
 * `number` is what tn_read_short_decimals made of it, and `limit` bounds the digits. */
TN_ALWAYS_INLINE bool read_usual(tn_kind kind, const tn_value *field, const tn_value *number,
                                 int scale, int64_t limit, int64_t *word) {
    if (kind == TN_DATE || kind == TN_LOCAL_TIMESTAMP) {
        tn_value value;
        return tn_read_plain_instant(tn_value_bytes(field), &value) && value.kind == kind &&
               value.scale <= scale &&
               !__builtin_mul_overflow(value.integer, tn_powers_of_ten[scale - value.scale], word);
    }
    *word = number->integer;
    if (kind == TN_INTEGER)
        return number->kind == TN_INTEGER && *word <= limit && *word >= -limit;
    if (!tn_kind_is_short_decimal(number->kind))
        return false;
    if (kind == TN_DOUBLE) {
        const double real = field->size < 16
                                ? (double)*word / (double)tn_powers_of_ten[number->scale]
                                : tn_real_of(number);
        memcpy(word, &real, sizeof real);
        return number->integer || *field->data != '-';
    }
    return (number->scale == scale ||
            (number->scale < scale &&
             !__builtin_mul_overflow(*word, tn_powers_of_ten[scale - number->scale], word))) &&
           *word <= limit && *word >= -limit;
}

/* Clears `*fits` if a value needs more than a word at the type's scale. */
TN_ALWAYS_INLINE tn_status decode_words(tn_kind kind, const tn_text_form *form, tn_value *fields,
                                        tn_arena *arena, tn_vector *vector, bool *fits) {
    typedef int64_t word __attribute__((may_alias));
    const tn_type type = vector->type;
    const int64_t limit =
        kind == TN_DECIMAL && type.precision && type.precision <= TN_MOST_SHORT_DIGITS
            ? tn_powers_of_ten[type.precision] - 1
            : tn_integer_limit(type);
    enum { STEP = 128 };
    tn_value numbers[STEP] = {0};
    word *words = vector->data;
    for (size_t i = 0, count = vector->count; i < count; i++) {
        if (tn_kind_is_number(kind) && i % STEP == 0)
            tn_read_short_decimals(fields + i, tn_min(count - i, STEP), numbers);
        int64_t usual;
        if (read_usual(kind, &fields[i], &numbers[i % STEP], type.scale, limit, &usual)) {
            words[i] = usual;
            continue;
        }
        const tn_value value = parse(form, &fields[i], type, arena);
        words[i] = value.integer;
        if (value.kind == TN_NULL)
            TN_TRY(set_null(vector, i, arena));
        else if (!(*fits = value.kind != TN_WIDE_DECIMAL && value.scale == type.scale))
            break;
    }
    return tn_check(arena->cx);
}

static tn_status decode_scalars(const tn_text_form *form, tn_value *fields, size_t count,
                                tn_type type, tn_arena *arena, tn_vector *vector) {
    bool fits = type.scale >= 0 && type.scale <= TN_MOST_SHORT_DIGITS &&
                !(type.kind == TN_LOCAL_TIMESTAMP && form->pattern_count);
    /* The usual forms all end in a digit or a point, so only such a text for NULL could pass for
     * one. */
    const tn_bytes null_text = form->null_text;
    if (null_text.size &&
        (tn_is_digit(null_text.data[null_text.size - 1]) || tn_has_suffix(null_text, ".")))
        for (size_t i = 0; i < count; i++)
            clear_if_null(form, &fields[i]);
    TN_TRY(tn_vector_init(vector, arena, type, count));
    switch (fits ? type.kind : TN_NULL) {
#define DECODE(kind)                                                                               \
    case kind: TN_TRY(decode_words(kind, form, fields, arena, vector, &fits)); break
        DECODE(TN_INTEGER);
        DECODE(TN_DECIMAL);
        DECODE(TN_DOUBLE);
        DECODE(TN_DATE);
        DECODE(TN_LOCAL_TIMESTAMP);
    default: fits = false;
    }
    if (fits)
        return TN_OK;
    for (size_t i = 0; i < count; i++)
        fields[i] = parse(form, &fields[i], type, arena);
    TN_TRY(tn_check(arena->cx));
    *vector = tn_vector_of_cells(fields, count);
    return tn_vector_flatten(vector, type, arena, vector);
}

static tn_status decode_strings(const tn_text_form *form, tn_value *fields, size_t count,
                                tn_type type, tn_arena *arena, tn_vector *vector) {
    *vector = (tn_vector){.type = type, .encoding = TN_FLAT, .count = count, .cells = fields};
    for (size_t i = 0; i < count; i++) {
        if (TN_UNLIKELY(clear_if_null(form, &fields[i])))
            TN_TRY(set_null(vector, i, arena));
        else if (TN_UNLIKELY(type.subtype))
            fields[i] = tn_string_of_type(tn_value_bytes(&fields[i]), type);
        else
            fields[i].kind = type.kind;
    }
    return TN_OK;
}

static tn_status build(const tn_text_form *form, tn_value *fields, size_t count, tn_type type,
                       tn_arena *arena, tn_vector *vector) {
    tn_vector_builder builder;
    TN_TRY(tn_vector_builder_init(&builder, arena, type));
    for (size_t i = 0; i < count; i++) {
        const tn_bytes text = tn_value_bytes(&fields[i]);
        TN_TRY(clear_if_null(form, &fields[i]) ? tn_vector_append_null(&builder)
               : tn_text_form_is_pig(form)     ? tn_pig_append_field(text, &builder)
                                               : tn_hive_append_field(form, text, &builder));
    }
    TN_TRY(tn_check(arena->cx));
    return tn_vector_build(&builder, vector);
}

tn_status tn_fields_decode(const tn_text_form *form, tn_value *fields, size_t count, tn_type type,
                           tn_arena *arena, tn_vector *vector) {
    const bool is_raw =
        type.kind == TN_STRING ||
        (type.kind == TN_BINARY && (tn_text_form_is_pig(form) || form->serde == TN_SERDE_LINES));
    if (tn_kind_has_fields(type.kind) || (is_raw && form->has_escape))
        return build(form, fields, count, type, arena, vector);
    return is_raw ? decode_strings(form, fields, count, type, arena, vector)
                  : decode_scalars(form, fields, count, type, arena, vector);
}
