//go:build !purego

#include "textflag.h"

// By a byte's low four bits: the one such byte that is always a mark, or 0xff.
DATA markBytes<>+0(SB)/8, $"\x00\xff\xff\xff\xff\xff\xff\xff"
DATA markBytes<>+8(SB)/8, $"\xff\xff\n\x1b\\\xff\xff\xff"
DATA markBytes<>+16(SB)/2, $"0 "
GLOBL markBytes<>(SB), RODATA|NOPTR, $18

#define MARKS Y8
#define ZERO Y9
#define BLANK Y10

// FIND sets a bit of out for each mark among the 32 bytes at offset(SI)(DX*1). One or two bytes after
// a "0" it clears the bit that a blank has, which makes a zero byte of it and changes no other mark.
#define FIND(offset, out) \
	VPCMPEQB  (offset-1)(SI)(DX*1), ZERO, Y0; \
	VPCMPEQB  (offset-2)(SI)(DX*1), ZERO, Y1; \
	VPOR      Y0, Y1, Y0;                     \
	VPAND     Y0, BLANK, Y0;                  \
	VPANDN    (offset)(SI)(DX*1), Y0, Y0;     \
	VPSHUFB   Y0, MARKS, Y1;                  \
	VPCMPEQB  Y0, Y1, Y0;                     \
	VPMOVMSKB Y0, out

// TAKE writes the offset for the lowest bit of BX to slot(R9), and clears that bit.
#define TAKE(slot) \
	TZCNTQ BX, AX;       \
	ADDQ   DX, AX;       \
	MOVQ   AX, slot(R9); \
	BLSRQ  BX, BX

// func listMarks(dst *int, text []byte, from int) int
TEXT ·listMarks(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), R8
	MOVQ from+32(FP), DX

	VBROADCASTI128 markBytes<>(SB), MARKS
	VPBROADCASTB   markBytes<>+16(SB), ZERO
	VPBROADCASTB   markBytes<>+17(SB), BLANK

block:
	FIND(0, BX)
	FIND(32, CX)
	SHLQ    $32, CX
	ORQ     CX, BX
	POPCNTQ BX, CX
	MOVQ    DI, R9
	LEAQ    (DI)(CX*8), DI

	// Few blocks have more than three marks, so this loop seldom goes round.
three:
	TAKE(0)
	TAKE(8)
	TAKE(16)
	LEAQ 24(R9), R9
	JNZ  three
	ADDQ $64, DX
	CMPQ DX, R8
	JLT  block

	VZEROUPPER
	SUBQ dst+0(FP), DI
	MOVQ DI, ret+40(FP)
	RET
