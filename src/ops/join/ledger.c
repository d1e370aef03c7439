#include "ops/join/ledger.h"

#include <string.h>

#define WINDOW (32 * TN_KIB)

tn_status tn_ledger_init(tn_ledger *ledger, tn_arena *arena, tn_spill *spill) {
    *ledger = (tn_ledger){.arena = arena, .spill = spill};
    TN_NEW(ledger->window, arena, WINDOW);
    return TN_OK;
}

static tn_status move_to(tn_ledger *ledger, size_t window) {
    ledger->used = 0;
    if (window == ledger->current)
        return TN_OK;
    if (ledger->current == ledger->count)
        TN_APPEND(ledger->arena, ledger->windows, ledger->count, (tn_extent){0});
    tn_extent *extent = &ledger->windows[ledger->current];
    tn_spill_discard(ledger->spill, extent);
    TN_TRY(tn_spill_write(ledger->spill, 0, (tn_bytes){(char *)ledger->window, WINDOW}, extent));

    ledger->current = window;
    if (window < ledger->count)
        return tn_spill_read(ledger->spill, &ledger->windows[window], ledger->window);
    memset(ledger->window, 0, WINDOW);
    return TN_OK;
}

tn_status tn_ledger_next(tn_ledger *ledger, size_t count, uint8_t **bytes) {
    if (ledger->used + count > WINDOW)
        TN_TRY(move_to(ledger, ledger->current + 1));
    *bytes = ledger->window + ledger->used;
    ledger->used += count;
    return TN_OK;
}

tn_status tn_ledger_rewind(tn_ledger *ledger) {
    return move_to(ledger, 0);
}
