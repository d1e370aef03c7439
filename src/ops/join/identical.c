#include "ops/join/identical.h"

/* `cells` has the probe side's values for each of the first `width` build columns, or NULL. */
static inline bool is_identical(const tn_row *row, const tn_value *const *cells, size_t width,
                                size_t probe_row) {
    const char *in = tn_row_values(row);
    for (size_t c = 0; c < width; c++) {
        if (!cells[c]) {
            if (TN_UNLIKELY((uint8_t)*in % (1 << TN_PACKED_KIND_BITS) == TN_PACKED_CODE))
                return false;
            in = tn_value_unpack(in, &(tn_value){0});
            continue;
        }
        const tn_value *cell = &cells[c][probe_row];
        if (TN_UNLIKELY(cell->kind != TN_TEXT || tn_value_packs_long(cell))) {
            if (cell->kind != TN_NULL || *in++ != TN_NULL)
                return false;
            continue;
        }
        if (in[0] != TN_TEXT || (uint8_t)in[1] != cell->size ||
            !tn_equal_padded(in + 2, cell->data, cell->size))
            return false;
        in += 2 + cell->size;
    }
    return true;
}

/* A padded read of a row's last value may touch a cache line that the look-up did not ask for. */
TN_ALWAYS_INLINE void prefetch_ends(tn_row *const *rows, size_t at, size_t count) {
    enum { AHEAD = 64 };
    if (at + AHEAD + 16 >= count)
        return;
    __builtin_prefetch(rows[at + AHEAD + 16]);
    if (rows[at + AHEAD])
        __builtin_prefetch((const char *)tn_row_after(rows[at + AHEAD]) + 12);
}

tn_status tn_probe_drop_identical(tn_probe *probe) {
    const tn_batch *batch = probe->batch;
    const tn_join_counterparts *pairs = &probe->step->counterparts;
    const size_t *probe_columns = pairs->columns[probe->near.is_reversed],
                 *build_columns = pairs->columns[!probe->near.is_reversed];
    const tn_value **cells;
    size_t width = 0, kept = 0;
    tn_arena_reset(probe->scratch);
    TN_NEW(cells, probe->scratch, probe->build_width);
    for (size_t i = 0; i < pairs->count; i++) {
        TN_TRY(tn_vector_cells(&batch->columns[probe_columns[i]], batch->selection, batch->rows,
                               probe->scratch, &cells[build_columns[i]]));
        width = tn_max(width, build_columns[i] + 1);
    }
    for (size_t i = 0, count = probe->pending; i < count; i++) {
        prefetch_ends(probe->build_rows, i, count);
        tn_row *row = probe->build_rows[i];
        const tn_index probe_row = probe->probe_rows[i];
        if (row && is_identical(row, cells, width, probe_row))
            continue;
        probe->build_rows[kept] = row;
        probe->probe_rows[kept++] = probe_row;
    }
    probe->pending = kept;
    return TN_OK;
}
