package embedded

import (
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func clusterIn(dir string) *cluster { return &cluster{dir: filepath.Join(dir, "postgres")} }

func TestDataSurvivesARestartUnderALongAndAwkwardPath(t *testing.T) {
	dir := filepath.Join(scratch(t), "it's my $données", strings.Repeat("long ", 30)+"name")
	first := start(t, dir)
	require.Equal(t, "errand", query(t, first.URL(), "SELECT current_database()"))
	writeNote(t, first.URL())

	require.NoError(t, first.Stop())
	<-first.Done()
	require.NoError(t, first.Err())

	requireNote(t, start(t, dir).URL())
}

func TestClusterIsUTF8WhateverTheEnvironment(t *testing.T) {
	t.Setenv("LC_ALL", "de_DE.ISO-8859-1")
	t.Setenv("LANG", "C")
	t.Setenv("PGDATA", "elsewhere")
	url := start(t, scratch(t)).URL()

	require.Equal(t, "UTF8", query(t, url, "SHOW server_encoding"))
	require.Equal(t, "école 任务", query(t, url, "SELECT lower('ÉCOLE 任务')"))
}

func TestOnlyThePasswordOpensTheCluster(t *testing.T) {
	postgres := start(t, scratch(t))
	require.Equal(t, "127.0.0.1", query(t, postgres.URL(), "SHOW listen_addresses"))
	require.Empty(t, query(t, postgres.URL(), "SHOW unix_socket_directories"))
	require.Equal(t, "0", query(t, postgres.URL(), "SELECT count(*) FROM pg_hba_file_rules WHERE auth_method NOT IN ('reject', 'scram-sha-256')"))

	guess, err := url.Parse(postgres.URL())
	require.NoError(t, err)
	guess.User = url.UserPassword("errand", "errand")
	_, err = try(t.Context(), guess.String(), "SELECT 1")
	require.ErrorContains(t, err, "password authentication failed")
}

func TestLostPasswordLosesNoData(t *testing.T) {
	dir := scratch(t)
	first := start(t, dir)
	writeNote(t, first.URL())
	require.NoError(t, first.Stop())
	require.NoError(t, os.Remove(clusterIn(dir).passwordPath()))

	requireNote(t, start(t, dir).URL())
}

func TestSecondStartOnLiveDataIsRefused(t *testing.T) {
	dir := scratch(t)
	first := start(t, dir)

	require.Contains(t, startError(t, dir, quick()), "in use by another Errand process; stop that one")
	require.Equal(t, "1", query(t, first.URL(), "SELECT 1"))
}

func TestHalfMadeClusterIsMadeAgain(t *testing.T) {
	dir := scratch(t)
	c := clusterIn(dir)
	leftover := filepath.Join(c.dir, stagingPrefix+"1")
	require.NoError(t, makeDir(leftover, dirMode()))
	require.NoError(t, os.WriteFile(filepath.Join(leftover, "PG_VERSION"), []byte("15\n"), 0o600))
	require.NoError(t, os.WriteFile(c.passwordPath(), []byte("stale"), 0o600))

	require.Equal(t, "1", query(t, start(t, dir).URL(), "SELECT 1"))
	require.NoDirExists(t, leftover)
}

func TestCancelledStartLeavesAUsableFolder(t *testing.T) {
	dir := scratch(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		defer cancel()
		_ = poll(ctx, func() bool {
			begun, _ := filepath.Glob(filepath.Join(dir, "postgres", "*", "PG_VERSION"))
			return len(begun) > 0
		})
	}()

	_, err := StartPostgres(ctx, dir, quick())
	require.Equal(t, context.Canceled, err)

	require.Equal(t, "1", query(t, start(t, dir).URL(), "SELECT 1"))
}

func TestServerOutlivesTheContextOfItsStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	postgres, err := StartPostgres(ctx, scratch(t), quick())
	cancel()
	require.NoError(t, err)

	require.Equal(t, "1", query(t, postgres.URL(), "SELECT 1"))
	require.NoError(t, postgres.Stop())
	require.NoError(t, postgres.Err())
}

func TestDataThatCannotBeRunIsLeftUntouched(t *testing.T) {
	dir := scratch(t)
	first := start(t, dir)
	writeNote(t, first.URL())
	require.NoError(t, first.Stop())
	path := filepath.Join(clusterIn(dir).dataPath(), "PG_VERSION")
	original, err := os.ReadFile(path)
	require.NoError(t, err)

	for version, want := range map[string]string{"99\n": "PostgreSQL 99", "": "no valid PG_VERSION"} {
		require.NoError(t, os.WriteFile(path, []byte(version), 0o600))
		require.Contains(t, startError(t, dir, quick()), want)
	}

	require.NoError(t, os.WriteFile(path, original, 0o600))
	requireNote(t, start(t, dir).URL())
}

func TestFailedStartQuotesPostgreSQL(t *testing.T) {
	dir := scratch(t)
	require.NoError(t, start(t, dir).Stop())

	line := startError(t, dir, PostgresOptions{Settings: map[string]string{"max_connections": "many"}})
	require.Contains(t, line, `FATAL: invalid value for parameter "max_connections"`)
	require.Contains(t, line, "postgres.log")
}

func TestTakenPortIsGivenUpForAnother(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", loopback+":0")
	require.NoError(t, err)
	defer taken.Close()
	_, port, err := net.SplitHostPort(taken.Addr().String())
	require.NoError(t, err)
	opts := quick()
	opts.freePort = func(ctx context.Context) (string, error) {
		if first := port; first != "" {
			port = ""
			return first, nil
		}
		return freePort(ctx)
	}

	require.Equal(t, "1", query(t, startWith(t, scratch(t), opts).URL(), "SELECT 1"))
	require.Empty(t, port)
}

func TestDeathIsReportedAndCommittedDataRecovered(t *testing.T) {
	dir := scratch(t)
	first := start(t, dir)
	writeNote(t, first.URL())
	require.NoError(t, first.Err())

	process, err := os.FindProcess(clusterIn(dir).readPidFile().pid)
	require.NoError(t, err)
	require.NoError(t, process.Kill())
	<-first.Done()

	require.ErrorContains(t, first.Err(), "PostgreSQL ended unexpectedly")
	requireNote(t, start(t, dir).URL())
}
