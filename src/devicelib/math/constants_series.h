/* Written by generate.py. */
// clang-format off
#if WIDTH == 32
WEFT_MATH_INLINE real exp_from_2(real x)
{
    real sum = all(0x1.555556p-5F);
    sum = mad(sum, x, all(0x1.555556p-3F));
    sum = mad(sum, x, all(0x1p-1F));
    return sum;
}

WEFT_MATH_INLINE real exp_from_3(real x)
{
    real sum = all(0x1.555556p-5F);
    sum = mad(sum, x, all(0x1.555556p-3F));
    return sum;
}

WEFT_MATH_INLINE real log_from_3(real x)
{
    real sum = all(0x1.99999ap-3F);
    sum = mad(sum, x, all(-0x1p-2F));
    sum = mad(sum, x, all(0x1.555556p-2F));
    return sum;
}

WEFT_MATH_INLINE real sin_from_3(real x)
{
    real sum = all(0x1.111112p-7F);
    sum = mad(sum, x, all(-0x1.555556p-3F));
    return sum;
}

WEFT_MATH_INLINE real cos_from_2(real x)
{
    real sum = all(0x1.555556p-5F);
    sum = mad(sum, x, all(-0x1p-1F));
    return sum;
}

WEFT_MATH_INLINE real atan_from_3(real x)
{
    real sum = all(0x1.99999ap-3F);
    sum = mad(sum, x, all(-0x1.555556p-2F));
    return sum;
}

WEFT_MATH_INLINE real exp_from_4(real x)
{
    real sum = all(0x1.111112p-7F);
    sum = mad(sum, x, all(0x1.555556p-5F));
    return sum;
}

WEFT_MATH_INLINE real log_from_5(real x)
{
    real sum = all(-0x1.555556p-3F);
    sum = mad(sum, x, all(0x1.99999ap-3F));
    return sum;
}

WEFT_MATH_INLINE real sin_from_5(real x)
{
    real sum = all(-0x1.a01a02p-13F);
    sum = mad(sum, x, all(0x1.111112p-7F));
    return sum;
}

WEFT_MATH_INLINE real cos_from_4(real x)
{
    real sum = all(-0x1.6c16c2p-10F);
    sum = mad(sum, x, all(0x1.555556p-5F));
    return sum;
}

WEFT_MATH_INLINE real atan_from_5(real x)
{
    real sum = all(-0x1.24924ap-3F);
    sum = mad(sum, x, all(0x1.99999ap-3F));
    return sum;
}

WEFT_MATH_INLINE real stirling_from_3(real x)
{
    real sum = all(-0x1.f6ab0ep-10F);
    sum = mad(sum, x, all(0x1.b951e2p-11F));
    sum = mad(sum, x, all(-0x1.381382p-11F));
    sum = mad(sum, x, all(0x1.a01a02p-11F));
    sum = mad(sum, x, all(-0x1.6c16c2p-9F));
    return sum;
}
#else
WEFT_MATH_INLINE real exp_from_2(real x)
{
    real sum = all(0x1.6c16c16c16c17p-10);
    sum = mad(sum, x, all(0x1.1111111111111p-7));
    sum = mad(sum, x, all(0x1.5555555555555p-5));
    sum = mad(sum, x, all(0x1.5555555555555p-3));
    sum = mad(sum, x, all(0x1p-1));
    return sum;
}

WEFT_MATH_INLINE real exp_from_3(real x)
{
    real sum = all(0x1.a01a01a01a01ap-13);
    sum = mad(sum, x, all(0x1.6c16c16c16c17p-10));
    sum = mad(sum, x, all(0x1.1111111111111p-7));
    sum = mad(sum, x, all(0x1.5555555555555p-5));
    sum = mad(sum, x, all(0x1.5555555555555p-3));
    return sum;
}

WEFT_MATH_INLINE real log_from_3(real x)
{
    real sum = all(0x1.c71c71c71c71cp-4);
    sum = mad(sum, x, all(-0x1p-3));
    sum = mad(sum, x, all(0x1.2492492492492p-3));
    sum = mad(sum, x, all(-0x1.5555555555555p-3));
    sum = mad(sum, x, all(0x1.999999999999ap-3));
    sum = mad(sum, x, all(-0x1p-2));
    sum = mad(sum, x, all(0x1.5555555555555p-2));
    return sum;
}

WEFT_MATH_INLINE real sin_from_3(real x)
{
    real sum = all(-0x1.a01a01a01a01ap-13);
    sum = mad(sum, x, all(0x1.1111111111111p-7));
    sum = mad(sum, x, all(-0x1.5555555555555p-3));
    return sum;
}

WEFT_MATH_INLINE real cos_from_2(real x)
{
    real sum = all(-0x1.6c16c16c16c17p-10);
    sum = mad(sum, x, all(0x1.5555555555555p-5));
    sum = mad(sum, x, all(-0x1p-1));
    return sum;
}

WEFT_MATH_INLINE real atan_from_3(real x)
{
    real sum = all(-0x1.2492492492492p-3);
    sum = mad(sum, x, all(0x1.999999999999ap-3));
    sum = mad(sum, x, all(-0x1.5555555555555p-2));
    return sum;
}

WEFT_MATH_INLINE real exp_from_4(real x)
{
    real sum = all(0x1.a01a01a01a01ap-16);
    sum = mad(sum, x, all(0x1.a01a01a01a01ap-13));
    sum = mad(sum, x, all(0x1.6c16c16c16c17p-10));
    sum = mad(sum, x, all(0x1.1111111111111p-7));
    sum = mad(sum, x, all(0x1.5555555555555p-5));
    return sum;
}

WEFT_MATH_INLINE real log_from_5(real x)
{
    real sum = all(0x1.745d1745d1746p-4);
    sum = mad(sum, x, all(-0x1.999999999999ap-4));
    sum = mad(sum, x, all(0x1.c71c71c71c71cp-4));
    sum = mad(sum, x, all(-0x1p-3));
    sum = mad(sum, x, all(0x1.2492492492492p-3));
    sum = mad(sum, x, all(-0x1.5555555555555p-3));
    sum = mad(sum, x, all(0x1.999999999999ap-3));
    return sum;
}

WEFT_MATH_INLINE real sin_from_5(real x)
{
    real sum = all(0x1.71de3a556c734p-19);
    sum = mad(sum, x, all(-0x1.a01a01a01a01ap-13));
    sum = mad(sum, x, all(0x1.1111111111111p-7));
    return sum;
}

WEFT_MATH_INLINE real cos_from_4(real x)
{
    real sum = all(0x1.a01a01a01a01ap-16);
    sum = mad(sum, x, all(-0x1.6c16c16c16c17p-10));
    sum = mad(sum, x, all(0x1.5555555555555p-5));
    return sum;
}

WEFT_MATH_INLINE real atan_from_5(real x)
{
    real sum = all(0x1.c71c71c71c71cp-4);
    sum = mad(sum, x, all(-0x1.2492492492492p-3));
    sum = mad(sum, x, all(0x1.999999999999ap-3));
    return sum;
}

WEFT_MATH_INLINE real stirling_from_3(real x)
{
    real sum = all(0x1.12234e81b4e82p11);
    sum = mad(sum, x, all(-0x1.39b2525cccc1bp7));
    sum = mad(sum, x, all(0x1.ace44322ce006p3));
    sum = mad(sum, x, all(-0x1.6476701181f3ap0));
    sum = mad(sum, x, all(0x1.6fe96381e068p-3));
    sum = mad(sum, x, all(-0x1.e4286cb0f5398p-6));
    sum = mad(sum, x, all(0x1.a41a41a41a41ap-8));
    sum = mad(sum, x, all(-0x1.f6ab0d9993c7dp-10));
    sum = mad(sum, x, all(0x1.b951e2b18ff23p-11));
    sum = mad(sum, x, all(-0x1.3813813813814p-11));
    sum = mad(sum, x, all(0x1.a01a01a01a01ap-11));
    sum = mad(sum, x, all(-0x1.6c16c16c16c17p-9));
    return sum;
}
#endif

enum { WIDE_LN2, WIDE_LN10, WIDE_PI, WIDE_ERF_SLOPE, WIDE_LN_ROOT_TURN, WIDE_STIRLING };

/* Magnitudes: 64 + exponent, and limbs */
WEFT_MATH_TABLE uint32_t wide_table[225] = {
    64, 0xb17217f7, 0xd1cf79ab, 0xc9e3b398, 0x03f2f6af, 0x40f34326, 0x7298b62d, 0x8a0d175b, 0x8baafa2b,
    66, 0x935d8ddd, 0xaaa8ac16, 0xea56d62b, 0x82d30a28, 0xe28fecf9, 0xda5df90e, 0x83c61e82, 0x01f02d72,
    66, 0xc90fdaa2, 0x2168c234, 0xc4c6628b, 0x80dc1cd1, 0x29024e08, 0x8a67cc74, 0x020bbea6, 0x3b139b22,
    65, 0x906eba82, 0x14db688d, 0x71d48a7f, 0x6bfec344, 0x1409a0eb, 0xac3e7517, 0x39a15830, 0xcce620b0,
    64, 0xeb3f8e43, 0x25f5a534, 0x94bc9001, 0x44192023, 0xcfb08f8d, 0x13458b4d, 0xdec6a313, 0x3daa155d,
    61, 0xaaaaaaaa, 0xaaaaaaaa, 0xaaaaaaaa, 0xaaaaaaaa, 0xaaaaaaaa, 0xaaaaaaaa, 0xaaaaaaaa, 0xaaaaaaaa,
    56, 0xb60b60b6, 0x0b60b60b, 0x60b60b60, 0xb60b60b6, 0x0b60b60b, 0x60b60b60, 0xb60b60b6, 0x0b60b60b,
    54, 0xd00d00d0, 0x0d00d00d, 0x00d00d00, 0xd00d00d0, 0x0d00d00d, 0x00d00d00, 0xd00d00d0, 0x0d00d00d,
    54, 0x9c09c09c, 0x09c09c09, 0xc09c09c0, 0x9c09c09c, 0x09c09c09, 0xc09c09c0, 0x9c09c09c, 0x09c09c09,
    54, 0xdca8f158, 0xc7f91ab8, 0x7539c037, 0x2a3c5631, 0xfe46ae1d, 0x4e700dca, 0x8f158c7f, 0x91ab8753,
    55, 0xfb5586cc, 0xc9e3e40f, 0xb5586ccc, 0x9e3e40fb, 0x5586ccc9, 0xe3e40fb5, 0x586ccc9e, 0x3e40fb55,
    57, 0xd20d20d2, 0x0d20d20d, 0x20d20d20, 0xd20d20d2, 0x0d20d20d, 0x20d20d20, 0xd20d20d2, 0x0d20d20d,
    59, 0xf2143658, 0x7a9cbee1, 0x03254769, 0x8badcff2, 0x1436587a, 0x9cbee103, 0x2547698b, 0xadcff214,
    62, 0xb7f4b1c0, 0xf033ffd0, 0xc3b7f4b1, 0xc0f033ff, 0xd0c3b7f4, 0xb1c0f033, 0xffd0c3b7, 0xf4b1c0f0,
    65, 0xb23b3808, 0xc0f9cf6d, 0xedce7312, 0xcc3ea607, 0x48b14c1f, 0x4aa70223, 0xb3808c0f, 0x9cf6dedc,
    68, 0xd6722191, 0x67002d3a, 0x7a9c8864, 0x59c00b4e, 0x9ea72219, 0x167002d3, 0xa7a9c886, 0x459c00b4,
    72, 0x9cd9292e, 0x6660d55b, 0x3f712eb9, 0xe07ca39d, 0xb44a9292, 0xe6660d55, 0xb3f712eb, 0x9e07ca39,
    76, 0x8911a740, 0xda740da7, 0x40da740d, 0xa740da74, 0x0da740da, 0x740da740, 0xda740da7, 0x40da740d,
    80, 0x8d0cc570, 0xe255bf59, 0xff6eec24, 0xb48ff1b3, 0x94d92e2f, 0xd250842c, 0x8d541cdb, 0xcbc68b5d,
    84, 0xa8d1044d, 0x3708d1c2, 0x19ee4fdc, 0x4469ccae, 0xdcb00698, 0x234d582b, 0x96093d5e, 0xe562c084,
    88, 0xe8844d8a, 0x169abbc4, 0x06169abb, 0xc406169a, 0xbbc40616, 0x9abbc406, 0x169abbc4, 0x06169abb,
    93, 0xb694d07b, 0x219dbcc4, 0x8676f312, 0x19dbcc48, 0x676f3121, 0x9dbcc486, 0x76f31219, 0xdbcc4867,
    98, 0xa2288cec, 0xf23376ae, 0xa6024d5c, 0x49761634, 0xda88c079, 0x3f07a1f8, 0xf3066b7e, 0xa521c5cd,
    103, 0xa1bbcde4, 0xea012735, 0x0b881273, 0x50b88127, 0x350b8812, 0x7350b881, 0x27350b88, 0x127350b8,
    108, 0xb4005bde, 0x03d4642a, 0x24358171, 0x4af642a2, 0x43581714, 0xaf642a24, 0x3581714a, 0xf642a243,
};

/* 1/(2 pi) */
WEFT_MATH_TABLE uint32_t turn_table[44] = {
    0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea, 0xf7aef158,
    0x6dc91b8e, 0x909374b8, 0x01924bba, 0x82746487, 0x3f877ac7, 0x2c4a69cf, 0xba208d7d, 0x4baed121,
    0x3a671c09, 0xad17df90, 0x4e64758e, 0x60d4ce7d, 0x272117e2, 0xef7e4a0e, 0xc7fe25ff, 0xf7816603,
    0xfbcbc462, 0xd6829b47, 0xdb4d9fb3, 0xc9f2c26d, 0xd3d18fd9, 0xa797fa8b, 0x5d49eeb1, 0xfaf97c5e,
    0xcf41ce7d, 0xe294a4ba, 0x9afed7ec, 0x47e35742, 0x1580cc11, 0xbf1edaea, 0xfc33ef08, 0x26bd0d87,
    0x6a78e458, 0x57b986c2, 0x19666157, 0xc5281a10,
};
