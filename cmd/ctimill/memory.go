package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// softLimit is the memory from which garbage is collected sooner.
const softLimit = 750 << 20

// limitGarbage keeps garbage from doubling a large heap, as Go would let it. The
// limit rises with what is in use, so that work which needs more, such as
// training, is not slowed to a crawl. GOMEMLIMIT and GOGC overrule it.
func limitGarbage() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		followHeap(struct{}{})
	}
}

// followHeap sets the limit, and runs again after the next collection.
func followHeap(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(softLimit, int64(live[0].Value.Uint64())*5/4))
	runtime.AddCleanup(new([32]byte), followHeap, struct{}{}) // too large to share its block with another object
}
