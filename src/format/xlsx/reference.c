#include "format/xlsx/reference.h"

#include <stdio.h>

enum { LETTERS = 26 };

const char *tn_xlsx_parse_cell(const char *text, uint32_t *row, uint32_t *column) {
    uint32_t letters = 0, digits = 0;
    text += *text == '$';
    for (uint32_t letter; (letter = (uint32_t)(*text | ' ') - 'a') < LETTERS; text++)
        if ((letters = LETTERS * letters + letter + 1) > TN_XLSX_COLUMNS)
            return NULL;
    text += *text == '$';
    for (uint32_t digit; (digit = (uint32_t)*text - '0') < 10; text++)
        if ((digits = 10 * digits + digit) > TN_XLSX_ROWS_READ)
            return NULL;
    *row = digits;
    *column = letters;
    return text;
}

bool tn_xlsx_parse_range(const char *text, tn_xlsx_range *range) {
    text = tn_xlsx_parse_cell(text, &range->top, &range->left);
    if (!text || *text != ':' || !(range->top | range->left))
        return false;
    text = tn_xlsx_parse_cell(text + 1, &range->bottom, &range->right);
    return text && !*text && (range->bottom | range->right) &&
           (!range->bottom || range->bottom >= range->top) &&
           (!range->right || range->right >= range->left);
}

tn_xlsx_name tn_xlsx_cell_name(uint32_t row, uint32_t column) {
    tn_xlsx_name name = {""};
    size_t size = 0;
    for (uint32_t rest = column; rest; rest = (rest - 1) / LETTERS)
        size++;
    for (size_t at = size; at--; column = (column - 1) / LETTERS)
        name.text[at] = (char)('A' + (column - 1) % LETTERS);
    if (row)
        snprintf(name.text + size, sizeof name.text - size, "%u", row);
    return name;
}
