/* Avro in libtenon's jobs: a schema and a mapper for each input, one checked key type and value
 * type for the sort, and Avro output. docs/avro-library.md is the guide.
 *
 * A record can be seen in three ways:
 *     generic    by field name, with tn_avro_get
 *     reflect    as a struct of yours, which a small table describes
 *     specific   as a struct that `tenon schema --c FILE.avsc` wrote, along with that table */
#ifndef TENON_AVRO_H
#define TENON_AVRO_H

#include "tenon.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An Avro schema, and perhaps the layout of a C object that holds its values. A type, and all that
 * it points to, must be static, or else stay unchanged until the job is freed. */
typedef struct tn_avro_type tn_avro_type;

/* ---- Jobs ---- */

/* Makes the input or side input that was given last read its files as `type`, whatever their names.
 * Each file's own schema is resolved against it. */
TN_API void tn_job_read_avro(tn_job *job, const tn_avro_type *type);

/* Declares what all mappers and the combiner emit. Keys then sort in Avro's order. */
TN_API void tn_job_shuffle_avro(tn_job *job, const tn_avro_type *key, const tn_avro_type *value);

/* Makes the main output Avro container files, with records of `type`. */
TN_API void tn_job_write_avro(tn_job *job, const tn_avro_type *type);

/* ---- Callbacks ---- */

/* A value of any Avro type. It is valid until the callback returns. A call that fails gives a null,
 * a 0 or no bytes, and stops the job. */
typedef struct tn_avro_datum {
    const void *internal[5];
} tn_avro_datum;

/* In a mapper, the record that was read. */
TN_API tn_avro_datum tn_avro_record(const tn_record *record);

/* A key or a value that tn_avro_emit was given, from the bytes that a later callback gets. */
TN_API tn_avro_datum tn_avro_key(tn_task *task, tn_bytes key);
TN_API tn_avro_datum tn_avro_value(tn_task *task, tn_bytes value);

/* These convert to the declared types by Avro's rules. To lose a field that way is an error. */
TN_API tn_status tn_avro_emit(tn_task *task, tn_avro_datum key, tn_avro_datum value);
TN_API tn_status tn_avro_write(tn_task *task, tn_avro_datum record);

/* As tn_lookup, for a side input that used tn_avro_emit. */
TN_API tn_values tn_avro_lookup(tn_task *task, int tag, tn_avro_datum key);

/* ---- Generic values ---- */

typedef enum tn_avro_kind {
    TN_AVRO_NULL,
    TN_AVRO_BOOLEAN,
    TN_AVRO_INT,
    TN_AVRO_LONG,
    TN_AVRO_FLOAT,
    TN_AVRO_DOUBLE,
    TN_AVRO_BYTES,
    TN_AVRO_STRING,
    TN_AVRO_FIXED,
    TN_AVRO_ENUM,
    TN_AVRO_RECORD,
    TN_AVRO_ARRAY,
    TN_AVRO_MAP,
    TN_AVRO_UNION /* never a datum's: it has the kind of its branch */
} tn_avro_kind;

TN_API tn_avro_kind tn_avro_kind_of(tn_avro_datum datum);

/* The full name of a record, an enum or a fixed. Otherwise NULL. */
TN_API const char *tn_avro_name_of(tn_avro_datum datum);

/* A record's field, or a map's entry. A missing entry, and any part of a null, is null. */
TN_API tn_avro_datum tn_avro_get(tn_avro_datum datum, const char *name);

/* Any other kind than those listed is an error, null too. */
TN_API int64_t tn_avro_long(tn_avro_datum datum);   /* boolean, int, long; a decimal's units */
TN_API double tn_avro_double(tn_avro_datum datum);  /* int, long, float, double */
TN_API tn_bytes tn_avro_bytes(tn_avro_datum datum); /* string, bytes, fixed; an enum's symbol */

/* Any value, as `tenon` would print it. A record, an array or a map is JSON; a null is empty. */
TN_API tn_bytes tn_avro_text(tn_avro_datum datum);

/* A walk through an array's items, a map's entries or a record's fields. A null has none. */
typedef struct tn_avro_items {
    tn_bytes name; /* of the latest entry or field */
    tn_avro_datum internal;
    size_t internal_count;
} tn_avro_items;

TN_API tn_avro_items tn_avro_items_of(tn_avro_datum datum);
TN_API bool tn_avro_next(tn_avro_items *items, tn_avro_datum *item);

/* Literals. Each becomes whichever type is wanted of it, if it is of a kind that the matching call
 * above would read, and fits. Bytes are not copied. */
TN_API tn_avro_datum tn_avro_of_null(tn_task *task);
TN_API tn_avro_datum tn_avro_of_boolean(tn_task *task, bool truth);
TN_API tn_avro_datum tn_avro_of_long(tn_task *task, int64_t number);
TN_API tn_avro_datum tn_avro_of_double(tn_task *task, double number);
TN_API tn_avro_datum tn_avro_of_bytes(tn_task *task, tn_bytes bytes);

/* A record from its fields in order, an array from its items, or a map from keys and values. */
TN_API tn_avro_datum tn_avro_make(tn_task *task, const tn_avro_type *type,
                                  const tn_avro_datum *parts, size_t count);

/* ---- Structs ---- */

/* Fills `object`, resolving the datum's schema against the type's. What the object points to is
 * read-only, and valid until the callback returns. */
TN_API TN_MUST_USE tn_status tn_avro_unpack(tn_avro_datum datum, const tn_avro_type *type,
                                            void *object);

/* A view of `object`, which is read only when the datum is used. */
TN_API tn_avro_datum tn_avro_pack(tn_task *task, const tn_avro_type *type, const void *object);

/* How a C object holds a value. The macros below choose. Later versions may add forms. */
typedef enum tn_c_form {
    TN_C_DATUM,      /* a tn_avro_datum, of `schema` or `schema_file` */
    TN_C_NOTHING,    /* null */
    TN_C_BOOL,       /* boolean */
    TN_C_SIGNED,     /* int, or long if it needs one */
    TN_C_UNSIGNED,   /* the same */
    TN_C_REAL,       /* float or double */
    TN_C_BYTES,      /* a tn_bytes: string */
    TN_C_TEXT,       /* a char *: string */
    TN_C_CHARS,      /* a char[N] that holds its NUL: string */
    TN_C_OCTETS,     /* a uint8_t[N]: fixed */
    TN_C_ENUM,       /* the place of one of `symbols`: enum */
    TN_C_STRUCT,     /* `members`: record */
    TN_C_OPTIONAL,   /* an `item`, and a companion that is 0 if there is none: nullable */
    TN_C_POINTER,    /* to an `item`, or NULL: nullable */
    TN_C_LIST,       /* a pointer to `item`s, and a companion that counts them: array */
    TN_C_DICTIONARY, /* the same, where an `item` is a struct of a key and a value: map */
    TN_C_CHOICE      /* a companion, the place of the one of `branches` that is here: union */
} tn_c_form;

typedef struct tn_avro_member {
    const char *name; /* NULL ends a table */
    size_t offset, size;
    const tn_avro_type *type;
    const char *attributes; /* a JSON object for the field: "default", "aliases", "order", "name" */
    const void *extension;  /* NULL; see below */
} tn_avro_member;

struct tn_avro_type {
    const char *schema;      /* for the generic view, set only this: JSON, */
    const char *schema_file; /* or this: a file of JSON, or a container file to take it from */

    const char *name;       /* of a struct or an enum; it may have a namespace */
    const char *attributes; /* a JSON object for the type: "aliases", "logicalType", "default" */
    const tn_avro_member *members;
    const char *const *symbols;          /* ends in NULL */
    const tn_avro_type *const *branches; /* ends in NULL */
    const tn_avro_type *item;

    size_t size, item_size; /* in C */
    size_t offset;          /* of a choice's branches within the object */
    ptrdiff_t companion;    /* where that integer is, counted from the object */
    tn_c_form form;
    uint16_t companion_size;
    uint16_t is_null_last; /* a nullable is [ITEM, "null"], not ["null", ITEM] */

    /* NULL. Tables are static, so these two structs never change their size. A later version's
     * further fields go in a struct that this points to. */
    const void *extension;
};

/* The macros are for C. These two start a type:
 *     static const tn_avro_type order_type = {TN_AVRO_STRUCT(Order), .members = order_members}; */
#define TN_AVRO_STRUCT(type_name) .form = TN_C_STRUCT, .name = #type_name, .size = sizeof(type_name)
#define TN_AVRO_ENUM_OF(type_name) .form = TN_C_ENUM, .name = #type_name, .size = sizeof(type_name)

/* These point to a type. */
#define TN_AVRO_TYPE(...) (&(const tn_avro_type){__VA_ARGS__})
#define TN_AVRO_SCHEMA(json) TN_AVRO_TYPE(.schema = (json))
#define TN_AVRO_SCALAR(c_type) TN_AVRO_SCALAR_AS(c_type, NULL)
#define TN_AVRO_SCALAR_AS(c_type, json)                                                            \
    TN_AVRO_TYPE(.form = TN_C_FORM_OF(c_type), .size = sizeof(c_type), .attributes = (json))
#define TN_AVRO_ONE_OF(...) /* a union, to declare what is emitted or written */                   \
    TN_AVRO_TYPE(.form = TN_C_CHOICE, .branches = TN_AVRO_BRANCHES(__VA_ARGS__))
#define TN_AVRO_BRANCHES(...) ((const tn_avro_type *const[]){__VA_ARGS__, NULL})

/* These start a row of a struct's table, which may go on to set `attributes`:
 *     {TN_AVRO_FIELD(Order, tier), .attributes = TN_AVRO_JSON({"default": "basic"})}, */
#define TN_AVRO_FIELD(owner, member)                                                               \
    TN_AVRO_FIELD_OF(owner, member, TN_AVRO_SCALAR(__typeof__(TN_C_MEMBER(owner, member))))
#define TN_AVRO_FIELD_OF(owner, member, member_type)                                               \
    .name = #member, .offset = offsetof(owner, member), .size = TN_C_SIZE(owner, member),          \
    .type = (member_type)
#define TN_AVRO_OPTIONAL(owner, member, flag, item_type) /* a char * can be its own flag */        \
    TN_C_PAIRED(TN_C_OPTIONAL, owner, member, flag, item_type, TN_C_SIZE(owner, member))
#define TN_AVRO_POINTER(owner, member, item_type)                                                  \
    TN_C_PAIRED(TN_C_POINTER, owner, member, member, item_type, TN_C_SIZE(owner, member[0]))
#define TN_AVRO_LIST(owner, member, count, item_type)                                              \
    TN_C_PAIRED(TN_C_LIST, owner, member, count, item_type, TN_C_SIZE(owner, member[0]))
#define TN_AVRO_DICTIONARY(owner, member, count, entry_type)                                       \
    TN_C_PAIRED(TN_C_DICTIONARY, owner, member, count, entry_type, TN_C_SIZE(owner, member[0]))

/* JSON as a string, with no need to escape it. */
#define TN_AVRO_JSON(...) #__VA_ARGS__

/* ---- What the macros are made of ---- */

#define TN_C_MEMBER(owner, member) (((owner *)0)->member)
#define TN_C_SIZE(owner, member) sizeof(__typeof__(TN_C_MEMBER(owner, member)))

#define TN_C_PAIRED(c_form, owner, member, partner, item_type, item_bytes)                         \
    TN_AVRO_FIELD_OF(owner, member,                                                                \
                     TN_AVRO_TYPE(.form = (c_form), .size = TN_C_SIZE(owner, member),              \
                                  .item = (item_type), .item_size = (item_bytes),                  \
                                  .companion = (ptrdiff_t)offsetof(owner, partner) -               \
                                               (ptrdiff_t)offsetof(owner, member),                 \
                                  .companion_size = TN_C_SIZE(owner, partner)))

/* clang-format off */
#define TN_C_FORM_OF(c_type) _Generic((__typeof__(c_type) *)0,                                     \
    bool *: TN_C_BOOL, float *: TN_C_REAL, double *: TN_C_REAL,                                    \
    signed char *: TN_C_SIGNED, unsigned char *: TN_C_UNSIGNED,                                    \
    short *: TN_C_SIGNED, unsigned short *: TN_C_UNSIGNED,                                         \
    int *: TN_C_SIGNED, unsigned *: TN_C_UNSIGNED,                                                 \
    long *: TN_C_SIGNED, unsigned long *: TN_C_UNSIGNED,                                           \
    long long *: TN_C_SIGNED, unsigned long long *: TN_C_UNSIGNED,                                 \
    tn_bytes *: TN_C_BYTES, char **: TN_C_TEXT, const char **: TN_C_TEXT,                          \
    char (*)[]: TN_C_CHARS, unsigned char (*)[]: TN_C_OCTETS)
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
