//go:build !linux

package main

import "os"

// No confined command has had the terminal here, so there is nothing to guard against.

func inForeground(*os.File) bool { return true }

func discardInput(*os.File) {}
