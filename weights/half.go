package weights

import "math"

// An IEEE 754 binary16 has a sign, 5 bits of exponent biased by 15, and 10 bits
// of fraction; a float32 has 8, biased by 127, and 23.
const (
	halfSign     = 0x8000
	halfInfinity = 0x7c00
	halfNaN      = 0x7e00
	halfNormal   = 0x0400 // the least number that is not subnormal
	extraBits    = 23 - 10
	extraBias    = (127 - 15) << 23
)

func fromHalf(h uint16) float32 {
	sign, bits := uint32(h&halfSign)<<16, uint32(h&^halfSign)
	switch {
	case bits >= halfInfinity:
		bits = bits<<extraBits | 0xff<<23
	case bits >= halfNormal:
		bits = bits<<extraBits + extraBias
	default:
		bits = math.Float32bits(float32(bits) * 0x1p-24)
	}
	return math.Float32frombits(sign | bits)
}

// toHalf rounds to nearest, ties to even.
func toHalf(v float32) uint16 {
	sign := uint16(math.Float32bits(v)>>16) & halfSign
	switch abs := math.Abs(float64(v)); {
	case math.IsNaN(abs):
		return sign | halfNaN
	case abs >= 65520:
		return sign | halfInfinity
	case abs < 0x1p-14:
		return sign | uint16(math.RoundToEven(abs*0x1p24))
	default:
		bits := math.Float32bits(float32(abs)) - extraBias
		bits += 1<<(extraBits-1) - 1 + bits>>extraBits&1
		return sign | uint16(bits>>extraBits)
	}
}
