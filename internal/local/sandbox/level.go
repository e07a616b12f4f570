package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// Level is how closely a program is confined.
type Level string

// The levels, from the weakest.
const (
	// Off leaves a program unconfined.
	Off Level = "off"
	// Basic keeps a program from Errand's own data and processes.
	Basic Level = "basic"
	// Full also limits what a program reads and writes, and sends its network traffic through the runner's proxy.
	Full Level = "full"
)

// Levels lists the levels, from the strongest.
var Levels = []Level{Full, Basic, Off}

// ParseLevel reads a level as a person types it.
func ParseLevel(typed string) (Level, error) {
	level := Level(strings.ToLower(strings.TrimSpace(typed)))
	if !slices.Contains(Levels, level) {
		return "", fmt.Errorf("%q is not a sandbox level; the levels are: full, basic, off", typed)
	}
	return level, nil
}
