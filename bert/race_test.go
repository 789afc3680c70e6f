package bert_test

import (
	"runtime/debug"
	"slices"
)

// raceDetector tells whether it is on. Under it sync.Pool drops items at random.
var raceDetector = func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()
