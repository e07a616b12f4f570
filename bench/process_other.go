//go:build !linux

package main

import "syscall"

// endWithParent is here so that the linter and editors work on other systems.
func endWithParent() *syscall.SysProcAttr { return nil }
