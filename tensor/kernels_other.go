//go:build purego || !(amd64 || arm64)

package tensor

func nativeKernels() []*kernels { return nil }
