//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SLOTS BX
#define SHIFT R12
#define GOLDEN R13
#define IGNORED DX
#define LAST R11

// LOOKUP jumps to found if t.has(word).
#define LOOKUP(word, found) \
	ANDNQ word, IGNORED, AX;   \
	IMULQ GOLDEN, AX;          \
	SHRXQ SHIFT, AX, CX;       \
	TESTL AX, (SLOTS)(CX*4);   \
	JZ    found

// func listWords(dst *int, t *table, text []byte, from, stride int) int
TEXT ·listWords(SB), NOSPLIT, $0-64
	MOVQ dst+0(FP), DI
	MOVQ t+8(FP), AX
	MOVQ table_slots(AX), SLOTS
	MOVQ table_shift(AX), SHIFT
	MOVQ table_ignored(AX), IGNORED
	MOVQ $const_Golden, GOLDEN

	// R8 to R10 are 1, 3 and 5 strides.
	MOVQ stride+48(FP), R8
	LEAQ (R8)(R8*2), R9
	LEAQ (R8)(R8*4), R10

	// LAST is the last address at which six whole words begin.
	MOVQ text_base+16(FP), SI
	MOVQ text_len+24(FP), LAST
	LEAQ -const_WordLen(SI)(LAST*1), LAST
	SUBQ R10, LAST
	ADDQ from+40(FP), SI

	PCALIGN $64

six:
	PREFETCHT0 4096(SI)
	LOOKUP((SI), at0)
	LOOKUP((SI)(R8*1), at1)
	LOOKUP((SI)(R8*2), at2)
	LOOKUP((SI)(R9*1), at3)
	LOOKUP((SI)(R8*4), at4)
	LOOKUP((SI)(R10*1), at5)
	LEAQ       (SI)(R9*2), SI
	CMPQ       SI, LAST
	JLE        six
	JMP        at0

	// Each label falls through to the next, and so adds its number of strides.
at5:	ADDQ R8, SI
at4:	ADDQ R8, SI
at3:	ADDQ R8, SI
at2:	ADDQ R8, SI
at1:	ADDQ R8, SI
at0:	MOVQ SI, AX
	SUBQ text_base+16(FP), AX
	STOSQ
	ADDQ R8, SI
	CMPQ SI, LAST
	JLE  six

	SUBQ dst+0(FP), DI
	MOVQ DI, ret+56(FP)
	RET
