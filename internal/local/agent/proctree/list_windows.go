package proctree

import "errors"

// Members returns the ids of the processes that are in a tree now, which Windows cannot tell from its name.
func Members(string) ([]int, error) { return nil, errors.ErrUnsupported }
