//go:build linux || darwin

package proctree

const TreeVariable = treeVariable

func (t *Tree) Name() string { return t.name }

func (t *Tree) KillKeeper() error { return t.keeper.Process.Kill() }
