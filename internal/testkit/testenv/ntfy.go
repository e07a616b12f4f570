package testenv

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Ntfy returns the URL of an ntfy server on loopback, which the package's tests share.
func Ntfy(t testing.TB) string {
	t.Helper()
	return shared(t, startNtfy)
}

var startNtfy = sync.OnceValues(func() (url string, err error) {
	program, err := exec.LookPath("ntfy")
	if err != nil {
		return "", errors.New("ntfy is missing; run `scripts/install-tools ntfy`, and put .tools/bin on PATH")
	}
	for range 3 { // someone else may take the port first
		if url, err = launchNtfy(program); err == nil {
			break
		}
	}
	return url, err
})

func launchNtfy(program string) (url string, err error) {
	ports, err := freePorts(1)
	if err != nil {
		return "", err
	}
	ctx, kill := context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			kill()
		}
	}()
	addr := "127.0.0.1:" + ports[0]
	cmd := exec.CommandContext(ctx, program, "serve", "--config", os.DevNull, "--listen-http", addr,
		"--visitor-request-limit-exempt-hosts", "127.0.0.1", "--visitor-subscription-limit", "1000")
	cmd.Env, cmd.SysProcAttr = []string{}, endWithTests()
	if err := cmd.Start(); err != nil {
		return "", err
	}
	atExit(func() error {
		kill()
		_ = cmd.Wait()
		return nil
	})
	return backoff.Retry(ctx, func() (string, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", addr)
		if err != nil {
			return "", err
		}
		return "http://" + addr, conn.Close()
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(30*time.Second))
}
