package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// StartRedisServer is StartRedis with a real server: it runs program, a
// redis-server, as a child. ctx bounds the start alone.
func StartRedisServer(ctx context.Context, program string) (redis *Redis, err error) {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("find redis-server: %w", err)
	}
	for range launchAttempts {
		// Someone else may take the port first.
		if redis, err = launchRedisServer(ctx, path); !errors.Is(err, errExited) {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s did not start: %w", program, err)
	}
	return redis, nil
}

func launchRedisServer(ctx context.Context, program string) (*Redis, error) {
	port, err := freePort(ctx)
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp("", "errand-redis-*.log")
	if err != nil {
		return nil, err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	output := func() string {
		raw, _ := os.ReadFile(log.Name())
		return string(raw)
	}

	// Settings go through standard input, since any user can read arguments.
	password := rand.Text()
	cmd := account{}.command(context.WithoutCancel(ctx), program, "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf("bind %s\nport %s\nrequirepass %s\nsave \"\"\n", loopback, port, password))
	cmd.Stdout, cmd.Stderr = log, log
	server, err := startChild(cmd)
	if err != nil {
		return nil, err
	}
	stop := func() {
		_ = server.process.Kill() // It has nothing to save, and may be gone already.
		<-server.done
	}
	if err := server.await(ctx, func() bool { return strings.Contains(output(), "Ready to accept connections") }); err != nil {
		stop()
		return nil, explain(err, output())
	}
	return newRedis(net.JoinHostPort(loopback, port), password, stop), nil
}
