/* Digests, and bytes and numbers in other notations. */
#include <iconv.h>
#include <libdeflate.h>
#include <nettle/base64.h>
#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <utf8proc.h>

#include "base/hex.h"
#include "data/numeral.h"
#include "data/print.h"
#include "ops/expr/build.h"

static const char lower_digits[] = "0123456789abcdef";
static const char upper_digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static tn_status bind_bytes(tn_call_draft *draft) {
    return draft->arguments[0]->type.kind == TN_BINARY
               ? TN_OK
               : tn_expr_coerce(draft->builder, draft->call.function->name, 't', draft->arguments);
}

static void put_hex(tn_buffer *out, const void *data, size_t size, const char *digits) {
    char *to = tn_buffer_room(out, 2 * size);
    for (const uint8_t *at = data; to && at < (const uint8_t *)data + size; at++, out->size += 2) {
        *to++ = digits[*at >> 4];
        *to++ = digits[*at & 15];
    }
}

enum { MD5, SHA1, SHA256 };

static tn_value digest_by(const tn_call *call, const struct nettle_hash *hash, const tn_value *x) {
    union {
        struct md5_ctx md5;
        struct sha1_ctx sha1;
        struct sha256_ctx sha256;
        struct sha512_ctx sha512;
    } state;
    uint8_t result[SHA512_DIGEST_SIZE];
    hash->init(&state);
    hash->update(&state, x->size, (const uint8_t *)x->data);
    hash->digest(&state, hash->digest_size, result);
    put_hex(call->scratch, result, hash->digest_size, lower_digits);
    return tn_call_built_text(call);
}

static tn_value digest(const tn_call *call, const tn_value *x) {
    static const struct nettle_hash *const hashes[] = {&nettle_md5, &nettle_sha1, &nettle_sha256};
    return digest_by(call, hashes[tn_call_variant(call)], x);
}

/* By the bits of the digest, where 0 means 256. Any other count gives NULL. */
static tn_value sha2(const tn_call *call, const tn_value *x) {
    static const struct nettle_hash *const hashes[] = {&nettle_sha224, &nettle_sha256,
                                                       &nettle_sha384, &nettle_sha512};
    for (size_t i = 0; i < TN_COUNT(hashes); i++)
        if ((x[1].integer ? x[1].integer : 256) == (int64_t)hashes[i]->digest_size * 8)
            return digest_by(call, hashes[i], x);
    return (tn_value){0};
}

static tn_value crc(const tn_call *call, const tn_value *x) {
    (void)call;
    return tn_value_of_integer(libdeflate_crc32(0, x->data, x->size));
}

static tn_value format_in_base(const tn_call *call, uint64_t number, unsigned base, size_t width) {
    char room[64], *start = room + sizeof room;
    do
        *--start = upper_digits[number % base];
    while ((number /= base) || (size_t)(room + sizeof room - start) < width);
    tn_buffer_append(call->scratch, start, (size_t)(room + sizeof room - start));
    return tn_call_built_text(call);
}

static tn_value to_base(const tn_call *call, const tn_value *x) {
    if (x[0].integer < 0 || x[1].integer < 2 || x[1].integer > 36 || (uint64_t)x[2].integer > 64)
        return tn_call_fault(call, "it needs a number of 0 or more, a base from 2 to 36, and a "
                                   "width of up to 64");
    return format_in_base(call, (uint64_t)x->integer, (unsigned)x[1].integer, (size_t)x[2].integer);
}

/* As in MySQL: it reads 64 bits without a sign, up to the first byte that is not a digit, and
 * writes a sign only if the new base is negative. */
static tn_value change_base(const tn_call *call, const tn_value *x) {
    const uint64_t from = (uint64_t)x[1].integer;
    const uint64_t to = x[2].integer < 0 ? -(uint64_t)x[2].integer : (uint64_t)x[2].integer;
    if (!x->size || from < 2 || from > 36 || to < 2 || to > 36)
        return (tn_value){0};
    bool is_negative = *x->data == '-';
    uint64_t number = 0;
    for (size_t i = is_negative; i < x->size; i++) {
        const char byte = x->data[i];
        const char *digit = memchr(upper_digits, byte >= 'a' ? byte - ' ' : byte, from);
        if (!digit)
            break;
        const tn_uint128 longer = (tn_uint128)number * from + (uint64_t)(digit - upper_digits);
        number = longer > UINT64_MAX ? UINT64_MAX : (uint64_t)longer;
    }
    const bool is_high = number > INT64_MAX;
    if (x[2].integer > 0 && is_negative)
        number = is_high ? UINT64_MAX : -number;
    else if (x[2].integer < 0 && is_high)
        number = -number, is_negative = true;
    tn_buffer_append(call->scratch, "-", x[2].integer < 0 && is_negative);
    return format_in_base(call, number, (unsigned)to, 0);
}

/* The variant is the base. */
static tn_value format_bits(const tn_call *call, const tn_value *x) {
    if (x->kind == TN_INTEGER)
        return format_in_base(call, (uint64_t)x->integer, (unsigned)tn_call_variant(call), 0);
    put_hex(call->scratch, x->data, x->size, upper_digits);
    return tn_call_built_text(call);
}

static tn_status bind_hex(tn_call_draft *draft) {
    return tn_kind_is_number(draft->arguments[0]->type.kind)
               ? tn_expr_coerce(draft->builder, "hex", 'i', draft->arguments)
               : bind_bytes(draft);
}

static tn_value from_hex(const tn_call *call, const tn_value *x) {
    int byte = 0;
    for (size_t i = 0; i < x->size; i++) {
        if (tn_hex_digit(x->data[i]) < 0)
            return tn_call_fault(call, "%s is not hexadecimal", tn_value_show(x).text);
        byte = (byte * 16 + tn_hex_digit(x->data[i])) & 0xff;
        if ((x->size - i) % 2)
            tn_buffer_put(call->scratch, (char)byte);
    }
    return tn_call_built_text(call);
}

static tn_value to_base64(const tn_call *call, const tn_value *x) {
    const size_t size = BASE64_ENCODE_RAW_LENGTH((size_t)x->size);
    if (!tn_buffer_room(call->scratch, size))
        return (tn_value){0};
    base64_encode_raw(call->scratch->data, x->size, (const uint8_t *)x->data);
    call->scratch->size = size;
    return tn_call_built_text(call);
}

static tn_value from_base64(const tn_call *call, const tn_value *x) {
    struct base64_decode_ctx state;
    size_t size = BASE64_DECODE_LENGTH((size_t)x->size);
    if (!tn_buffer_room(call->scratch, size))
        return (tn_value){0};
    base64_decode_init(&state);
    if (!base64_decode_update(&state, &size, (uint8_t *)call->scratch->data, x->size, x->data) ||
        !base64_decode_final(&state))
        return tn_call_fault(call, "%s is not Base64", tn_value_show(x).text);
    call->scratch->size = size;
    return tn_call_built_text(call);
}

/* Takes either alphabet, needs no padding, and passes over any other byte. */
static tn_value from_base64_leniently(const tn_call *call, const tn_value *x) {
    struct base64_decode_ctx state;
    base64_decode_init(&state);
    for (const char *at = x->data; at < x->data + x->size && *at != '='; at++) {
        uint8_t byte;
        if (base64_decode_single(&state, &byte, *at == '-' ? '+' : *at == '_' ? '/' : *at) > 0)
            tn_buffer_put(call->scratch, (char)byte);
    }
    return tn_call_built_text(call);
}

enum { TO_CHARSET, FROM_CHARSET };

/* A call, with the conversion that its rows share. */
typedef struct {
    tn_call call;
    iconv_t conversion;
} transcoder;

static bool is_marked_utf16(const tn_call *call) {
    return !strcasecmp(call->expr->prepared, "UTF-16");
}

/* Java's UTF-16 is written with a mark, and is big-endian unless a mark says otherwise. */
static tn_value transcode(const tn_call *call, const tn_value *x) {
    const bool encodes = tn_call_variant(call) == TO_CHARSET;
    tn_value from = *x;
    tn_buffer *out = call->scratch;
    const bool has_mark =
        x->size >= 2 && (!memcmp(x->data, "\xfe\xff", 2) || !memcmp(x->data, "\xff\xfe", 2));
    if (is_marked_utf16(call) && x->size && (encodes || !has_mark))
        tn_buffer_append(out, "\xfe\xff", 2);
    if (!encodes && out->size) {
        tn_buffer_append(out, x->data, x->size);
        from = tn_call_built_text(call);
        out->size = 0;
    }
    size_t left = from.size, room = 4 * left;
    char *in = (char *)from.data, *to = tn_buffer_room(out, room);
    iconv_t conversion = TN_OWNER(call, const transcoder, call)->conversion;
    if (!to || tn_is_null_or_fault(&from))
        return (tn_value){0};
    iconv(conversion, NULL, NULL, NULL, NULL);
    if (iconv(conversion, &in, &left, &to, &room) == (size_t)-1)
        return tn_call_fault(call, "%s does not fit that character set", tn_value_show(x).text);
    out->size = (size_t)(to - out->data);
    return tn_call_built_text(call);
}

static void transcode_rows(const tn_call *call, tn_value *results) {
    const char *name = call->expr->prepared;
    const transcoder t = {*call,
                          tn_call_variant(call) == FROM_CHARSET
                              ? iconv_open("UTF-8", name)
                              : iconv_open(is_marked_utf16(call) ? "UTF-16BE" : name, "UTF-8")};
    if ((intptr_t)t.conversion == -1) {
        (void)tn_fail(call->arena->cx, "there is no character set %s",
                      tn_show(tn_bytes_of(name)).text);
        return;
    }
    for (size_t row = 0; row < call->rows && tn_call_has_room(call); row++)
        results[row] = tn_call_row(&t.call, row);
    iconv_close(t.conversion);
}

static tn_status bind_charset(tn_call_draft *draft) {
    draft->call.prepared =
        tn_arena_copy(draft->builder->arena, tn_value_bytes(&draft->arguments[1]->literal));
    return draft->call.prepared ? bind_bytes(draft) : TN_FAILED;
}

static tn_value require_utf8(const tn_call *call, tn_value text) {
    if (text.kind == TN_STRING && tn_utf8_prefix(tn_value_bytes(&text)) < text.size)
        return tn_call_fault(call, "the bytes are not UTF-8");
    return text;
}

static tn_value retype(const tn_call *call, const tn_value *x) {
    return require_utf8(call, tn_call_text(call, tn_value_bytes(x)));
}

static bool is_word_byte(char byte) {
    return tn_is_digit(byte) || (uint8_t)((byte | ' ') - 'a') < 26 || byte == '_';
}

static tn_value url_encode(const tn_call *call, const tn_value *x) {
    for (const char *at = x->data; at < x->data + x->size; at++) {
        const bool is_plain = is_word_byte(*at) || *at == '-' || *at == '.' || *at == '~';
        tn_buffer_put(call->scratch, is_plain ? *at : '%');
        put_hex(call->scratch, at, !is_plain, upper_digits);
    }
    return tn_call_built_text(call);
}

enum { ONLY_UTF8, ANY_BYTES };

static tn_value url_decode(const tn_call *call, const tn_value *x) {
    char *room = tn_buffer_room(call->scratch, x->size + 1);
    if (room)
        call->scratch->size += tn_percent_unescape(tn_value_bytes(x), room);
    const tn_value decoded = tn_call_built_text(call);
    return tn_call_variant(call) == ANY_BYTES ? decoded : require_utf8(call, decoded);
}

static tn_value regexp_escape(const tn_call *call, const tn_value *x) {
    for (const char *at = x->data; at < x->data + x->size; at++) {
        if (!is_word_byte(*at) && !(*at & 0x80))
            tn_buffer_put(call->scratch, '\\');
        tn_buffer_put(call->scratch, *at);
    }
    return tn_call_built_text(call);
}

#define OF_BYTES(row) "a", TN_STRING, row, .bind = bind_bytes, .can_fault = true
#define TRANSCODES(way) transcode, transcode_rows, bind_charset, .variant = (way), .can_fault = true

const tn_function tn_encoding_functions[] = {
    {"md5", OF_BYTES(digest), .variant = MD5},
    {"sha1", OF_BYTES(digest), .variant = SHA1},
    {"sha256", OF_BYTES(digest), .variant = SHA256},
    {"sha2", "ai", TN_STRING, sha2, .bind = bind_bytes, .can_fault = true},
    {"crc32", "a", TN_INTEGER, crc, .bind = bind_bytes},
    {"conv", "tii", TN_STRING, change_base, .can_fault = true},
    {"hex", "a", TN_STRING, format_bits, .bind = bind_hex, .variant = 16, .alias = "to_hex",
     .can_fault = true},
    {"bin", "i", TN_STRING, format_bits, .variant = 2, .alias = "to_binary"},
    {"to_base", "ii|i", TN_STRING, to_base, .can_fault = true},
    {"unhex", "t", TN_BINARY, from_hex, .alias = "from_hex", .can_fault = true},
    {"to_base64", OF_BYTES(to_base64), .alias = "base64"},
    {"from_base64", "t", TN_BINARY, from_base64, .alias = "unbase64", .can_fault = true},
    {"lenient from_base64", "t", TN_BINARY, from_base64_leniently, .can_fault = true},
    {"to charset", "ac", TN_BINARY, TRANSCODES(TO_CHARSET)},
    {"from charset", "ac", TN_STRING, TRANSCODES(FROM_CHARSET)},
    {"encode", "t", TN_BINARY, .row = retype},
    {"decode", OF_BYTES(retype)},
    {"url_encode", OF_BYTES(url_encode)},
    {"url_decode", OF_BYTES(url_decode)},
    {"url_decode any bytes", OF_BYTES(url_decode), .variant = ANY_BYTES},
    {"regexp_escape", OF_BYTES(regexp_escape)},
    {0},
};
