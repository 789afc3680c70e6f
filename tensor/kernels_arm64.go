//go:build !purego

package tensor

import "golang.org/x/sys/cpu"

func nativeKernels() []*kernels {
	plain := &kernels{name: "neon", floatKernels: floatNEON}
	plain.useInt8Twin()
	if !cpu.ARM64.HasASIMDDP {
		return []*kernels{plain}
	}
	return []*kernels{{name: "neon-dot", floatKernels: floatNEON, int8Tile: dotNEON, signed: true}, plain}
}
