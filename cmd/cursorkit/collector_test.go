package main

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestTheMemoryLimitFollowsTheHeap(t *testing.T) {
	// The limit is the whole process's, so this takes one of its own.
	if os.Getenv("TEST_COLLECTOR") == "" {
		self, _ := os.Executable()
		cmd := exec.Command(self, "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		cmd.Env = append(os.Environ(), "TEST_COLLECTOR=1", "GOGC=", "GOMEMLIMIT=")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	collectUntil := func(wanted func(limit int64) bool) {
		for !wanted(debug.SetMemoryLimit(-1)) {
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
	}
	tuneCollector()
	held := make([]byte, 2*softMemoryLimit)
	collectUntil(func(limit int64) bool { return limit > 2*softMemoryLimit })
	runtime.KeepAlive(held)
	collectUntil(func(limit int64) bool { return limit == softMemoryLimit })
}
