//go:build !linux

package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

// becomeCommand replaces this process or, on Windows, stands in for the command.
func becomeCommand(program string, argv, env []string) error {
	if runtime.GOOS != "windows" {
		return syscall.Exec(program, argv, env)
	}
	// The console sends Ctrl-C to the command too, and it is for the command to end.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	err := (&exec.Cmd{Path: program, Args: argv, Env: env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}).Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &exitError{code: exit.ExitCode()}
	}
	return err
}

// No confined command has had the terminal here, so there is nothing to guard against.

func inForeground(*os.File) bool { return true }

func discardInput(*os.File) {}
