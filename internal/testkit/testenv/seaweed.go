package testenv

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
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/errand/errand/internal/server/infra/embedded"
)

const (
	bucketName = "errand"
	region     = "us-east-1"
	accessKey  = "errand-test"
	// ReadOnlyKey is an access key that has the same secret as the tests' own, and may not write.
	ReadOnlyKey = "errand-reader"
)

var secretKey = rand.Text()

// startSeaweed returns the address of an S3 server that has an empty bucket, and puts its keys in the environment.
var startSeaweed = sync.OnceValues(func() (addr string, err error) {
	program, err := exec.LookPath("weed")
	if err != nil {
		return "", errors.New("SeaweedFS is missing; run `scripts/install-tools weed`, and put .tools/bin on PATH")
	}
	for range 3 { // someone else may take a port first
		if addr, err = launchSeaweed(program); err == nil {
			return addr, errors.Join(
				os.Setenv("AWS_ACCESS_KEY_ID", accessKey), os.Setenv("AWS_SECRET_ACCESS_KEY", secretKey), os.Unsetenv("AWS_SESSION_TOKEN"))
		}
	}
	return "", err
})

// launchSeaweed starts SeaweedFS on loopback only, with telemetry turned off.
func launchSeaweed(program string) (addr string, err error) {
	dir, err := embedded.ScratchDir()
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	identities := fmt.Appendf(nil, `{"identities": [
		{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %[3]q}], "actions": ["Admin", "Read", "Write", "List"]},
		{"name": "reader", "credentials": [{"accessKey": %[2]q, "secretKey": %[3]q}], "actions": ["Read", "List"]}]}`,
		accessKey, ReadOnlyKey, secretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), identities, 0o600); err != nil {
		return "", err
	}
	ports, err := freePorts(8)
	if err != nil {
		return "", err
	}
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.telemetry.url=",
		"-master.peers=none", "-master.volumeSizeLimitMB=4096",
		"-volume.max=32", "-volume.minFreeSpace=0", "-filer", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	var sockets []string
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
		sockets = append(sockets, "/tmp/seaweedfs-"+part+"-grpc-"+ports[2*i+1]+".sock") // no flag changes these paths
	}

	ctx, kill := context.WithCancel(context.Background())
	var output strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = dir, &output, endWithTests()
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir}
	if err := cmd.Start(); err != nil {
		kill()
		return "", err
	}
	var running sync.WaitGroup
	running.Go(func() {
		_ = cmd.Wait()
		for _, socket := range sockets {
			_ = os.Remove(socket)
		}
		kill()
	})
	stop := func() error {
		kill()
		running.Wait()
		return nil
	}
	atExit(stop)

	addr = "127.0.0.1:" + ports[0]
	if err := awaitBucket(ctx, addr); err != nil {
		_ = stop()
		return "", fmt.Errorf("SeaweedFS did not start: %w\n%s", err, &output)
	}
	return addr, nil
}

// awaitBucket waits until the bucket has accepted two writes. SeaweedFS delays the second until it is 15 seconds old.
func awaitBucket(ctx context.Context, addr string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	client, err := s3Client(addr)
	if err != nil {
		return err
	}
	for _, key := range []string{"first", "second"} {
		_, err := backoff.Retry(ctx, func() (minio.UploadInfo, error) {
			_ = client.MakeBucket(ctx, bucketName, minio.MakeBucketOptions{}) // an earlier try may have created it
			return client.Client.PutObject(ctx, bucketName, key, strings.NewReader(key), int64(len(key)), minio.PutObjectOptions{})
		}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)))
		if err != nil {
			return err
		}
	}
	return nil
}

func s3Client(addr string) (*minio.Core, error) {
	return minio.NewCore(addr, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: region, MaxRetries: 1})
}

func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // only at the end, so that no port comes twice
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}
