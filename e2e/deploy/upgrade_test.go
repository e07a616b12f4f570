//go:build linux || darwin

package deploy_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
)

func TestProgramOlderThanItsDatabaseRefusesToStart(t *testing.T) {
	t.Parallel()
	s, databaseURL := newSite(t).with("ERRAND_LISTEN=127.0.0.1:0").withServices()
	s.errand("migrate")
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "INSERT INTO migrations VALUES ('0099_example.sql', now())")
	require.NoError(t, err)

	for _, command := range []string{"serve", "worker", "up", "migrate"} {
		_, refusal := s.exits(1, testenv.Binary(t), command)
		assert.Contains(t, refusal, "run a newer errand", command)
		assert.Contains(t, readRepo(t, "docs/reference/deployment.md"), refusal, command)
	}
}
