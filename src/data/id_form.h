/* Keys that are serial numbers, such as 17, C000017 or an Avro long. A form pairs some keys with
 * ids, one to one, so that an id can stand for its key as an index. */
#pragma once

#include "data/decimal.h"

/* Ids are below TN_NO_ID. */
enum { TN_NO_ID = TN_EIGHT_PLACES, TN_MOST_ID_STEM = 16, TN_ID_KEY_ROOM = TN_MOST_ID_STEM + 8 };

/* A stem, and then the id: in decimal, with zeros before it to make `width` digits; or, if that is
 * 0, as a 64-bit word, with `base` added. */
typedef struct tn_id_form {
    tn_short_text stem;
    uint32_t stem_size, width;
    uint64_t base;
} tn_id_form;

enum { TN_ID_SAMPLE = 64 };

/* Finds the form that fits most of some distinct keys, and gives how wide a range their ids seem to
 * be drawn from. It gives SIZE_MAX if none fits three in four. */
size_t tn_id_form_guess(const tn_value keys[TN_ID_SAMPLE], tn_id_form *form);

/* A key of another form gets TN_NO_ID. */
void tn_ids_of_keys(const tn_id_form *form, const tn_value *keys, size_t count, uint32_t *ids);

tn_value tn_key_of_id(const tn_id_form *form, uint32_t id, char room[TN_ID_KEY_ROOM]);
