package main_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

func TestReleaseSaysWhatWouldBeLostAndAsks(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	u.ok("run", "echo 1 >a")
	session := func() client.Session { return decode[[]client.Session](u, "session", "list")[0] }
	answer := func(keys string, code int) {
		release, keyboard := u.startOnTerminal("session", "release", session().Id)
		release.await(`(?s)loses:.*undo.*their files.*Release it\?`)
		_, err := io.WriteString(keyboard, keys)
		require.NoError(t, err)
		release.exits(code)
	}

	answer("\n", 1)
	assert.NotNil(t, session().Runner)
	answer("y\n", 0)
	assert.Nil(t, session().Runner)
}
