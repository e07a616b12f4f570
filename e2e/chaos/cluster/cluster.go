//go:build linux

// Package cluster runs a whole installation on loopback: errand servers, workers and runners, with their own
// PostgreSQL and Redis. Every connection between them goes through a proxy. Every process exits when its parent does,
// even if the parent is killed.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/e2e/chaos/proxy"
)

// Config says what to run.
type Config struct {
	// Binary is the errand program.
	Binary string
	// Dir holds the data and, under logs, each process's output. Create it with embedded.ScratchDir.
	Dir string
	// RedisServer is the redis-server program. Without it, Redis runs inside this process.
	RedisServer      string
	Servers, Workers int
}

// Node is a server or a worker, with the proxies that its connections pass through.
type Node struct {
	*Process
	ToPostgres, ToRedis *proxy.Proxy
	// Door is the proxy that clients connect to. A worker has none.
	Door *proxy.Proxy
}

// Cluster is a running installation.
type Cluster struct {
	Servers, Workers []*Node
	Runners          []*Runner
	Postgres         *Postgres
	Redis            *Redis
	// ToForge is the proxy through which runners reach a forge, once AddForge has been called.
	ToForge *proxy.Proxy
	// Token is that of the first workspace's admin. MetricsToken gives access to each node's /metrics.
	Token, MetricsToken string

	config     Config
	processes  []*Process
	proxies    []*proxy.Proxy
	alive      context.Context
	kill       context.CancelFunc
	supervised sync.WaitGroup
}

// Start returns once every server and worker is ready. ctx applies only to startup; call Stop to end the cluster.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	c := &Cluster{config: config, Postgres: &Postgres{dir: config.Dir}, Redis: &Redis{program: config.RedisServer}, MetricsToken: rand.Text()}
	c.alive, c.kill = context.WithCancel(context.WithoutCancel(ctx))
	for _, step := range []func(context.Context) error{c.Postgres.start, c.Redis.start, c.createFirstWorkspace, c.startNodes, c.AwaitReady} {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

func (c *Cluster) createFirstWorkspace(ctx context.Context) (err error) {
	c.Token, err = c.CreateWorkspace(ctx, "chaos")
	return err
}

// CreateWorkspace returns the token of a new workspace's admin.
func (c *Cluster) CreateWorkspace(ctx context.Context, slug string) (token string, err error) {
	cmd := exec.CommandContext(ctx, c.config.Binary, "admin", "create-workspace", slug, "admin@example.com", "--json")
	cmd.Env, cmd.Stderr = c.env("DATABASE_URL="+c.Postgres.server.URL()), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("create the workspace: %w", err)
	}
	err = json.Unmarshal(output, &struct{ Token *string }{&token})
	return token, err
}

// AddForge puts a proxy before the forge at an address.
func (c *Cluster) AddForge(addr string) (err error) {
	c.ToForge, err = c.listen(func() string { return addr }, proxy.Forge)
	return err
}

// env is a process's entire environment, so that no setting of this machine can point it at another service.
func (c *Cluster) env(more ...string) []string {
	return append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.config.Dir, "ERRAND_DATA_DIR=" + filepath.Join(c.config.Dir, "data")}, more...)
}

func (c *Cluster) startNodes(context.Context) error {
	front, err := c.listen(c.anyServer(), proxy.GraphQL)
	if err != nil {
		return err
	}
	for i := range c.config.Servers {
		n, err := c.startNode(fmt.Sprintf("server-%d", i+1), "serve", front)
		if err != nil {
			return err
		}
		if n.Door, err = c.listen(n.Addr, proxy.GraphQL); err != nil {
			return err
		}
		c.Servers = append(c.Servers, n)
	}
	for i := range c.config.Workers {
		n, err := c.startNode(fmt.Sprintf("worker-%d", i+1), "worker", front)
		if err != nil {
			return err
		}
		c.Workers = append(c.Workers, n)
	}
	return nil
}

var nodeReady = regexp.MustCompile(`msg=(serving|working) `)

func (c *Cluster) startNode(name, command string, front *proxy.Proxy) (n *Node, err error) {
	n = &Node{}
	if n.ToPostgres, err = c.listen(c.Postgres.target, proxy.Postgres); err != nil {
		return nil, err
	}
	if n.ToRedis, err = c.listen(c.Redis.target, proxy.Opaque); err != nil {
		return nil, err
	}
	env := c.env("DATABASE_URL="+c.Postgres.at(n.ToPostgres.Addr()), "REDIS_URL="+c.Redis.at(n.ToRedis.Addr()),
		"ERRAND_METRICS_TOKEN="+c.MetricsToken)
	n.Process, err = c.run(name, nodeReady, func(int) []string { return env },
		command, "--listen", "127.0.0.1:0", "--public-url", front.URL(), "--allow-private-urls")
	return n, err
}

func (c *Cluster) listen(target func() string, protocol proxy.Protocol) (*proxy.Proxy, error) {
	p, err := proxy.Listen(target, protocol)
	if err == nil {
		c.proxies = append(c.proxies, p)
	}
	return p, err
}

// anyServer picks a server as a load balancer would: round robin over the servers that are up.
func (c *Cluster) anyServer() func() string {
	var (
		mu   sync.Mutex
		turn int
	)
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		for range c.Servers {
			turn++
			if addr := c.Servers[turn%len(c.Servers)].Addr(); addr != "" {
				return addr
			}
		}
		return ""
	}
}

func (c *Cluster) run(name string, ready *regexp.Regexp, env func(incarnation int) []string, args ...string) (*Process, error) {
	logs := filepath.Join(c.config.Dir, "logs")
	if err := os.MkdirAll(logs, 0o750); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(logs, name+".log"))
	if err != nil {
		return nil, err
	}
	p := &Process{Name: name, ready: ready, log: log, command: func(incarnation int) *exec.Cmd {
		cmd := exec.Command(c.config.Binary, args...) //nolint:noctx // its supervisor ends it
		cmd.Dir, cmd.Env = c.config.Dir, env(incarnation)
		return cmd
	}}
	c.processes = append(c.processes, p)
	c.supervised.Go(func() {
		defer log.Close()
		p.supervise(c.alive)
	})
	return p, nil
}

// Nodes returns the servers and the workers.
func (c *Cluster) Nodes() []*Node { return slices.Concat(c.Servers, c.Workers) }

// URLs returns the URLs at which clients reach the servers.
func (c *Cluster) URLs() (urls []string) {
	for _, n := range c.Servers {
		urls = append(urls, n.Door.URL())
	}
	return urls
}

// AwaitReady waits until every process has started.
func (c *Cluster) AwaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for _, p := range c.processes {
		for !p.Ready() {
			if Pause(ctx, 20*time.Millisecond); ctx.Err() != nil {
				return fmt.Errorf("%s did not start (%w); see %s", p.Name, ctx.Err(), p.log.Name())
			}
		}
	}
	return nil
}

// Crashes describes each time that a process panicked, exited unexpectedly or failed to exit.
func (c *Cluster) Crashes() (crashes []string) {
	for _, p := range c.processes {
		p.mu.Lock()
		crashes = append(crashes, p.crashes...)
		p.mu.Unlock()
	}
	return crashes
}

// Stop ends every process, and leaves the folder as it is.
func (c *Cluster) Stop() {
	c.kill()
	c.supervised.Wait()
	for _, p := range c.proxies {
		p.Close()
	}
	if c.Redis.server != nil {
		c.Redis.server.Stop()
	}
	if c.Postgres.server != nil {
		_ = c.Postgres.server.Stop() // its data is of no further use
	}
}
