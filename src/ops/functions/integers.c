/* Functions of whole numbers and of their bits, and random values. */
#include <stdatomic.h>
#include <sys/random.h>

#include "base/hash.h"
#include "base/os.h"
#include "data/real.h"
#include "ops/expr/build.h"

static tn_value on_bits(const tn_call *call, const tn_value *x) {
    const int64_t a = x[0].integer, b = x[1].integer;
    switch (tn_call_variant(call)) {
    case '&': return tn_value_of_integer(a & b);
    case '|': return tn_value_of_integer(a | b);
    case '^': return tn_value_of_integer(a ^ b);
    case '~': return tn_value_of_integer(~a);
    case '>': return tn_value_of_integer((uint64_t)b < 64 ? a >> b : 0);
    default: return tn_value_of_integer(__builtin_popcountll((uint64_t)a));
    }
}

static tn_value shift_left(const tn_call *call, const tn_value *x) {
    const int64_t a = x[0].integer, b = x[1].integer;
    if (a < 0 || b < 0 || (a && (b > 62 || a > INT64_MAX >> b)))
        return tn_call_fault(call, "%lld << %lld is negative, or overflows 64 bits", (long long)a,
                             (long long)b);
    return tn_value_of_integer(a ? a << b : 0);
}

static tn_int128 magnitude(int64_t number) {
    return number < 0 ? -(tn_int128)number : number;
}

enum { DIVISOR, MULTIPLE };

static tn_value find_common(const tn_call *call, const tn_value *x) {
    const tn_int128 first = magnitude(x[0].integer), second = magnitude(x[1].integer);
    uint64_t a = (uint64_t)first;
    for (uint64_t b = (uint64_t)second, rest; b; a = b, b = rest)
        rest = a % b;
    const bool is_multiple = tn_call_variant(call) == MULTIPLE && a;
    return tn_call_decimal(call, (tn_decimal){is_multiple ? first / a * second : a, 0});
}

static tn_value factorial(const tn_call *call, const tn_value *x) {
    enum { LARGEST = 33 };
    if (x->integer < 0 || x->integer > LARGEST)
        return tn_call_fault(call, "it needs a number from 0 to %d", LARGEST);
    tn_decimal product = {1, 0};
    for (int64_t factor = 2; factor <= x->integer; factor++)
        product.digits *= factor;
    return tn_call_decimal(call, product);
}

static bool fill_randomly(const tn_call *call, void *into, size_t size) {
    return !getentropy(into, size) ||
           tn_fail_errno(call->arena->cx, "get", "random bytes") == TN_OK;
}

/* A counter from a fresh seed, through a mixing function. */
static void draw_doubles(const tn_call *call, tn_value *results) {
    uint64_t seed;
    if (!fill_randomly(call, &seed, sizeof seed))
        return;
    for (size_t row = 0; row < call->rows; row++) {
        seed += 0xa0761d6478bd642f;
        const uint64_t bits = tn_fold_product(seed, seed ^ 0xe7037ed1a0b428db);
        results[row] = tn_value_of_double((double)(bits >> 11) * 0x1p-53);
    }
}

/* Version 4 of RFC 9562. */
static tn_value draw_uuid(const tn_call *call, const tn_value *x) {
    (void)x;
    uint16_t w[8];
    if (!fill_randomly(call, w, sizeof w))
        return (tn_value){0};
    tn_buffer_printf(call->scratch, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", w[0], w[1], w[2],
                     w[3] >> 4, w[4] >> 2 | 0x8000, w[5], w[6], w[7]);
    return tn_call_built_text(call);
}

/* A number of its own keeps two calls from passing for one expression. It is not folded. */
static tn_status bind_volatile(tn_call_draft *draft) {
    tn_builder *b = draft->builder;
    draft->call.count = draft->call.absorbed = 1;
    draft->call.is_volatile = true;
    TN_TRY(tn_expr_literal(b, tn_value_of_integer((int64_t)b->random_calls++), draft->arguments));
    return tn_expr_seal(b, &draft->call, &draft->instead);
}

/* The linear congruential generator of java.util.Random. Threads take turns at its one sequence. */
typedef struct {
    uint64_t seed;
    _Atomic uint64_t drawn;
} java_random;

#define JAVA_MULTIPLIER UINT64_C(0x5deece66d)

enum { JAVA_ADDEND = 11 };

/* Takes so many steps by repeated squaring. */
static uint64_t skip_ahead(uint64_t state, uint64_t steps) {
    for (uint64_t multiplier = JAVA_MULTIPLIER, addend = JAVA_ADDEND; steps; steps /= 2) {
        state = steps % 2 ? state * multiplier + addend : state;
        addend *= multiplier + 1;
        multiplier *= multiplier;
    }
    return state;
}

static uint64_t next_bits(uint64_t *state, int count) {
    *state = *state * JAVA_MULTIPLIER + JAVA_ADDEND;
    return *state << 16 >> (64 - count);
}

static void draw_as_java(const tn_call *call, tn_value *results) {
    java_random *random = call->expr->prepared;
    uint64_t state = skip_ahead(random->seed, 2 * atomic_fetch_add(&random->drawn, call->rows));
    for (size_t row = 0; row < call->rows; row++) {
        const uint64_t high = next_bits(&state, 26) << 27;
        results[row] = tn_value_of_double((double)(high + next_bits(&state, 27)) * 0x1p-53);
    }
}

/* A seed that is not a constant gives only values that are random. */
static tn_status bind_seeded(tn_call_draft *draft) {
    java_random *random;
    if (draft->arguments[0]->kind != TN_EXPR_LITERAL)
        return tn_expr_call(draft->builder, "random", NULL, 0, &draft->instead);
    TN_NEW(random, draft->builder->arena, 1);
    random->seed = (uint64_t)draft->arguments[0]->literal.integer ^ JAVA_MULTIPLIER;
    draft->call.prepared = random;
    return bind_volatile(draft);
}

#define VOLATILE .bind = bind_volatile, .has_effects = true

const tn_function tn_integer_functions[] = {
    {"&", "ii", TN_INTEGER, on_bits, .variant = '&'},
    {"|", "ii", TN_INTEGER, on_bits, .variant = '|'},
    {"xor", "ii", TN_INTEGER, on_bits, .variant = '^'},
    {"~", "i", TN_INTEGER, on_bits, .variant = '~'},
    {">>", "ii", TN_INTEGER, on_bits, .variant = '>', .alias = "shiftright"},
    {"<<", "ii", TN_INTEGER, shift_left, .alias = "shiftleft", .can_fault = true},
    {"bit_count", "i", TN_INTEGER, .row = on_bits},
    {"gcd", "ii", TN_INTEGER, find_common, .variant = DIVISOR, .alias = "greatest_common_divisor"},
    {"lcm", "ii", TN_INTEGER, find_common, .variant = MULTIPLE, .alias = "least_common_multiple"},
    {"factorial", "i", TN_INTEGER, factorial, .can_fault = true},
    {"random", "", TN_DOUBLE, .batch = draw_doubles, VOLATILE, .alias = "rand"},
    {"java random", "i", TN_DOUBLE, .batch = draw_as_java, .bind = bind_seeded,
     .has_effects = true},
    {"uuid", "", TN_STRING, draw_uuid, VOLATILE, .alias = "gen_random_uuid"},
    {0},
};
