#include "io/hadoop_codecs.h"

#include "base/take.h"

#define HADOOP(name) "org.apache.hadoop.io.compress." name

static const struct {
    const char *java_class, *name;
    tn_compression compression;
} codecs[] = {
    {"uncompressed", "none", TN_UNCOMPRESSED},
    {HADOOP("DefaultCodec"), "zlib", TN_CODEC_ZLIB},
    {HADOOP("DeflateCodec"), "deflate", TN_CODEC_ZLIB},
    {HADOOP("GzipCodec"), "gzip", TN_CODEC_GZIP},
    {HADOOP("BZip2Codec"), "bzip2", TN_CODEC_BZIP2},
    {HADOOP("ZStandardCodec"), "zstd", TN_CODEC_ZSTD},
    {HADOOP("SnappyCodec"), "snappy", TN_CODEC_SNAPPY_FILE},
    {HADOOP("Lz4Codec"), "lz4", TN_CODEC_LZ4_FILE},
    {"com.hadoop.compression.lzo.LzoCodec", "lzo", TN_CODEC_HADOOP_LZO},
};

bool tn_hadoop_codec_find(tn_bytes name, tn_compression *compression) {
    for (size_t i = 0; i < TN_COUNT(codecs); i++) {
        if (tn_is_word(name, codecs[i].java_class) || tn_is_word(name, codecs[i].name)) {
            *compression = codecs[i].compression;
            return true;
        }
    }
    return false;
}

const char *tn_hadoop_codec_class(tn_compression compression) {
    size_t i = 0;
    while (codecs[i].compression != compression)
        i++;
    return codecs[i].java_class;
}
