//go:build linux || darwin

package proctree

// Members returns the ids of the processes that are in a tree now.
func Members(tree string) ([]int, error) { return members(tree) }
