package fspath_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/base/fspath"
)

func TestContainsComparesWholeNames(t *testing.T) {
	for _, c := range []struct {
		dir, path string
		want      bool
	}{
		{"/work/shop", "/work/shop", true},
		{"/work/shop", "/work/shop/src", true},
		{"/work/shop/", "/work/shop/..data", true},
		{"/", "/work", true},
		{"/work/shop", "/work/shopping", false},
		{"/work/shop", "/work", false},
		{"/work/shop", "/work/shop/../blog", false},
		{"/work/shop", "src", false},
	} {
		assert.Equal(t, c.want, fspath.Contains(c.dir, c.path), "%s in %s", c.path, c.dir)
	}
}

func TestJoinEachKeepsTheOrder(t *testing.T) {
	assert.Equal(t, []string{filepath.Join("home", "b"), filepath.Join("home", "a")}, fspath.JoinEach("home", "b", "a"))
}
