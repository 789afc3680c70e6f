//go:build !purego

package tensor

import "golang.org/x/sys/cpu"

func nativeKernels() []*kernels {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA {
		return nil
	}
	var all []*kernels
	if x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL {
		if x.HasAVX512VNNI && x.HasAVX512BF16 {
			all = append(all, &kernels{name: "avx512bf16", floatKernels: floatAVX512, int8Tile: dotAVX512, pairs: &pairsAVX512})
		}
		if x.HasAVX512VNNI {
			all = append(all, &kernels{name: "avx512vnni", floatKernels: floatAVX512, int8Tile: dotAVX512})
		}
		all = append(all, &kernels{name: "avx512", floatKernels: floatAVX512, int8Tile: groupedAVX512, grouped: true})
	}
	if x.HasAVXVNNI {
		all = append(all, &kernels{name: "avxvnni", floatKernels: floatAVX2, int8Tile: dotAVX2})
	}
	return append(all, &kernels{name: "avx2", floatKernels: floatAVX2, int8Tile: groupedAVX2, grouped: true})
}
