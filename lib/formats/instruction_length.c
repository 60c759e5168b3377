#include "lib/formats/instruction_length.h"

#include <string.h>

/* What follows each opcode. Intel SDM volume 2D, appendix A.
 *   . nothing   m ModRM   b 8 bits   w 16 bits   e 24 bits   d 32 bits   z 16 or 32 bits   v 16, 32 or 64 bits
 *   a an address   B ModRM and 8 bits   Z ModRM and 16 or 32 bits   g, G as B and Z for TEST, else m
 *   r a ModRM that always names a register   p it is a prefix   x it is invalid or an escape */
static const char one_byte_map[] = "mmmmbzxxmmmmbzxx"
                                   "mmmmbzxxmmmmbzxx"
                                   "mmmmbzpxmmmmbzpx"
                                   "mmmmbzpxmmmmbzpx"
                                   "pppppppppppppppp"
                                   "................"
                                   "xxxmppppzZbB...."
                                   "bbbbbbbbbbbbbbbb"
                                   "BZxBmmmmmmmmmmmm"
                                   "..........x....."
                                   "aaaa....bz......"
                                   "bbbbbbbbvvvvvvvv"
                                   "BBw.xxBZe.w..bx."
                                   "mmmmxxx.mmmmmmmm"
                                   "bbbbbbbbddxb...."
                                   "p.pp..gG......mm";
static const char two_byte_map[] = "mmmmx.....x.xm.B"
                                   "mmmmmmmmmmmmmmmm"
                                   "rrrrxxxxmmmmmmmm"
                                   "......x.xxxxxxxx"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "BBBBmmm.mmxxmmmm"
                                   "dddddddddddddddd"
                                   "mmmmmmmmmmmmmmmm"
                                   "...mBmmm...mBmmm"
                                   "mmmmmmmmmmBmmmmm"
                                   "mmBmBBBm........"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm";

enum { INSTRUCTION_LENGTH_MAX = 15, ESCAPE = 0x0f, VEX3 = 0xc4, VEX2 = 0xc5, EVEX = 0x62, XOP = 0x8f, REX_W = 0x48 };
enum { MAP_0F = 1, MAP_0F38, MAP_0F3A, MAP_XOP_8 = 8, MAP_XOP_10 = 10 };

struct x86_length_decoder {
    const uint8_t *next;
    bool has_operand_size_prefix, has_address_size_prefix, has_rex_w, has_repne;
};

static void read_prefixes(struct x86_length_decoder *decoder, const uint8_t *end)
{
    for (; decoder->next < end && one_byte_map[*decoder->next] == 'p'; decoder->next++) {
        uint8_t prefix = *decoder->next;
        decoder->has_operand_size_prefix |= prefix == 0x66;
        decoder->has_address_size_prefix |= prefix == 0x67;
        decoder->has_repne |= prefix == 0xf2;
        decoder->has_rex_w = (prefix & 0xf8) == REX_W; /* REX applies only directly before the opcode. */
    }
}

/* Returns the opcode map's character; also 'D' for ModRM and 32 bits, and 'W' for ModRM and 16 bits. */
static char read_opcode(struct x86_length_decoder *decoder)
{
    const uint8_t *first = decoder->next;
    unsigned map;
    if (*first == ESCAPE) {
        map = first[1] == 0x38 ? MAP_0F38 : first[1] == 0x3a ? MAP_0F3A : MAP_0F;
        decoder->next += map == MAP_0F ? 2 : 3;
        if (map == MAP_0F && first[1] == 0x78 && (decoder->has_operand_size_prefix || decoder->has_repne))
            return 'W'; /* EXTRQ and INSERTQ */
    } else if (*first == VEX2) {
        map = MAP_0F;
        decoder->next += 3;
    } else if (*first == VEX3 || (*first == XOP && (first[1] & 0x1f) >= MAP_XOP_8)) {
        map = first[1] & 0x1f;
        decoder->next += 4;
    } else if (*first == EVEX) {
        map = first[1] & 7;
        decoder->next += 5;
    } else {
        return one_byte_map[*decoder->next++];
    }
    if (map != MAP_0F)
        return (char)(map == MAP_0F3A || map == MAP_XOP_8 ? 'B' : map == MAP_XOP_10 ? 'D' : 'm');
    uint8_t opcode = decoder->next[-1];
    return (char)(*first == ESCAPE || two_byte_map[opcode] == 'B' || opcode == 0x77 ? two_byte_map[opcode] : 'm');
}

static size_t get_modrm_length(const uint8_t *modrm)
{
    unsigned mod = modrm[0] >> 6, rm = modrm[0] & 7;
    bool has_sib = mod != 3 && rm == 4;
    bool has_no_base = mod == 0 && (has_sib ? modrm[1] & 7 : rm) == 5;
    return 1U + has_sib + (mod == 1 ? 1 : mod == 2 || has_no_base ? 4 : 0);
}

static size_t get_immediate_length(const struct x86_length_decoder *decoder, char kind)
{
    size_t operand = decoder->has_operand_size_prefix && !decoder->has_rex_w ? 2 : 4;
    bool is_test = (*decoder->next >> 3 & 7) < 2;
    switch (kind) {
    case 'b':
    case 'B':
    case 'r':
        return 1;
    case 'w':
    case 'W':
        return 2;
    case 'e':
        return 3;
    case 'd':
    case 'D':
        return 4;
    case 'z':
    case 'Z':
        return operand;
    case 'v':
        return decoder->has_rex_w ? 8 : operand;
    case 'a':
        return decoder->has_address_size_prefix ? 4 : 8;
    case 'g':
        return is_test;
    case 'G':
        return is_test ? operand : 0;
    default:
        return 0;
    }
}

size_t get_instruction_length(const uint8_t *bytes, size_t size)
{
    uint8_t padded[2 * INSTRUCTION_LENGTH_MAX] = {};
    size = MIN(size, INSTRUCTION_LENGTH_MAX);
    memcpy(padded, bytes, size);
    struct x86_length_decoder decoder = { .next = padded };
    read_prefixes(&decoder, padded + size);
    char kind = read_opcode(&decoder);
    size_t length = (size_t)(decoder.next - padded) + get_immediate_length(&decoder, kind) +
                    (strchr("mBWDZgG", kind) ? get_modrm_length(decoder.next) : 0);
    return kind == 'x' || length > size ? 0 : length;
}

size_t count_instruction_prefixes(const uint8_t *bytes, size_t length)
{
    struct x86_length_decoder decoder = { .next = bytes };
    read_prefixes(&decoder, bytes + length);
    return (size_t)(decoder.next - bytes);
}

static bool is_branch_or_rep_string(const uint8_t *bytes, size_t length)
{
    size_t prefix_count = count_instruction_prefixes(bytes, length);
    const uint8_t *opcode = bytes + prefix_count;
    bool has_rep = memchr(bytes, 0xf2, prefix_count) || memchr(bytes, 0xf3, prefix_count);
    if (*opcode == ESCAPE)
        return opcode[1] >> 4 == 8;
    if (*opcode == 0xff)
        return (opcode[1] >> 3 & 7) >= 2 && (opcode[1] >> 3 & 7) <= 5;
    if (*opcode && strchr("\x6c\x6d\x6e\x6f\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf", *opcode))
        return has_rep;
    return *opcode >> 4 == 7 || (*opcode && strchr("\xc2\xc3\xca\xcb\xcf\xe0\xe1\xe2\xe3\xe8\xe9\xeb", *opcode));
}

size_t count_straight_line_instructions(const uint8_t *bytes, size_t size)
{
    size_t count = 0;
    for (size_t offset = 0, length; offset < size; offset += length, count++) {
        length = get_instruction_length(bytes + offset, size - offset);
        if (!length || is_branch_or_rep_string(bytes + offset, length))
            return 0;
    }
    return count;
}
