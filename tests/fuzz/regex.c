/* A byte of flags, a pattern, a line break, and a text. The automata must agree with PCRE2. */
#include "support/fuzz.h"
#include "support/regex_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size || size > 512)
        return 0;
    tn_context cx;
    tn_arena arena;
    tn_context_init(&cx, TN_LEAST_MEMORY);
    tn_arena_init(&arena, &cx);
    const tn_bytes all = {tn_arena_copy(&arena, (tn_bytes){(const char *)data + 1, size - 1}),
                          size - 1};
    const tn_bytes pattern = tn_bytes_piece(all, '\n', 0);
    const tn_bytes text = tn_bytes_after(all, tn_min(pattern.size + 1, all.size));
    regex_engines engines = {0};
    if (open_engines(&engines, &arena, pattern, data[0] % TN_REGEX_REUSED)) {
        const bool differs = differing_engine(&engines, text, 0, data[0] & 16, false);
        /* PCRE2's own engines disagree about the places beside a byte that is not UTF-8. */
        REQUIRE(!differs || tn_utf8_prefix(text) < text.size);
    }
    tn_arena_release(&arena);
    tn_context_release(&cx);
    return 0;
}
