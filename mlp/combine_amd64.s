//go:build !purego

#include "textflag.h"

// func combineRuns(dst, matrix *float64, gap, stride int, index *int, value *float64, n int)
TEXT ·combineRuns(SB), NOSPLIT, $0-56
	MOVQ dst+0(FP), DI
	MOVQ matrix+8(FP), SI
	MOVQ gap+16(FP), R10
	MOVQ stride+24(FP), DX
	MOVQ index+32(FP), R8
	MOVQ value+40(FP), R9
	MOVQ n+48(FP), CX
	LEAQ (SI)(R10*8), R11 // the second run
	SHLQ $3, DX
	XORQ BX, BX

	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	VXORPD Y4, Y4, Y4
	VXORPD Y5, Y5, Y5
	VXORPD Y6, Y6, Y6
	VXORPD Y7, Y7, Y7

row:
	MOVQ         (R8)(BX*8), AX
	IMULQ        DX, AX
	VBROADCASTSD (R9)(BX*8), Y8
	VFMADD231PD  0(SI)(AX*1), Y8, Y0
	VFMADD231PD  32(SI)(AX*1), Y8, Y1
	VFMADD231PD  64(SI)(AX*1), Y8, Y2
	VFMADD231PD  96(SI)(AX*1), Y8, Y3
	VFMADD231PD  0(R11)(AX*1), Y8, Y4
	VFMADD231PD  32(R11)(AX*1), Y8, Y5
	VFMADD231PD  64(R11)(AX*1), Y8, Y6
	VFMADD231PD  96(R11)(AX*1), Y8, Y7
	INCQ         BX
	CMPQ         BX, CX
	JLT          row

	VMOVUPD Y0, 0(DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, 64(DI)
	VMOVUPD Y3, 96(DI)
	VMOVUPD Y4, 0(DI)(R10*8)
	VMOVUPD Y5, 32(DI)(R10*8)
	VMOVUPD Y6, 64(DI)(R10*8)
	VMOVUPD Y7, 96(DI)(R10*8)
	VZEROUPPER
	RET
