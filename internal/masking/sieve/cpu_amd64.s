//go:build !purego

#include "textflag.h"

// func detect() bool
TEXT ·detect(SB), NOSPLIT, $0-1
	MOVB $0, ret+0(FP)

	// The processor has AVX, and the system uses XSAVE.
	MOVL $1, AX
	CPUID
	ANDL $(3<<27), CX
	CMPL CX, $(3<<27)
	JNE  done

	// The system saves the wide registers.
	XORL CX, CX
	XGETBV
	ANDL $6, AX
	CMPL AX, $6
	JNE  done

	// The processor has BMI1, AVX2 and BMI2.
	MOVL  $7, AX
	XORL  CX, CX
	CPUID
	ANDL  $(1<<3|1<<5|1<<8), BX
	CMPL  BX, $(1<<3|1<<5|1<<8)
	SETEQ ret+0(FP)

done:
	RET
