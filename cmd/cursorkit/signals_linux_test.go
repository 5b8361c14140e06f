package main

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// The signals go to a copy of the test program, which a second one would kill.
func TestAnEchoedSignalLeavesTimeToCleanUp(t *testing.T) {
	const isCopy = "CURSORKIT_TEST_ECHO"
	if os.Getenv(isCopy) == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), isCopy+"=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	ctx := watchSignals(time.Hour)
	for range 2 {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		<-ctx.Done()
		time.Sleep(50 * time.Millisecond)
	}
}
