//go:build linux

package faults

import (
	"context"
	"syscall"
	"time"

	"github.com/errand/errand/e2e/chaos/cluster"
	"github.com/errand/errand/e2e/chaos/proxy"
)

// The kinds that a caller may want by name.
const (
	CutClients      = "cut-clients"
	StopRedis       = "stop-redis"
	LoseCommit      = "lose-commit"
	LoseCommitReply = "lose-commit-reply"
	LoseClientReply = "lose-client-reply"
	KillAfterPush   = "kill-git-runner-after-push"
)

// forgeReplies is the target of the faults that use the trap before the forge.
const forgeReplies = "the forge's replies"

// trapped is how many connections one trap closes at most.
const trapped = 10

// injector injects one fault of about the given length, undoes it, and reports whether it took effect.
type injector func(ctx context.Context, d time.Duration) (bool, error)

// option is a fault of some kind on one target. A target has only one fault at a time.
type option struct {
	target string
	inject injector
}

// catalogue returns the options for each kind of fault.
type catalogue map[string][]option

func (all catalogue) add(kind, target string, s injector) {
	all[kind] = append(all[kind], option{target, s})
}

func catalogueOf(c *cluster.Cluster) catalogue {
	all := catalogue{}
	for _, n := range c.Servers {
		all.addNode("server", n)
		all.addDoor("clients to "+n.Name, n.Door)
	}
	for _, n := range c.Workers {
		all.addNode("worker", n)
	}
	for _, r := range c.Runners {
		role := "runner"
		if r.Lands {
			role = "git-runner"
			all.add(KillAfterPush, forgeReplies, untilEffective(killAfterPush(r, c.ToForge)))
		}
		all.add("kill-"+role, r.Name, whenBusy(r, end(r.Process, syscall.SIGKILL)))
		all.add("term-"+role, r.Name, whenBusy(r, end(r.Process, syscall.SIGTERM)))
		all.add("freeze-"+role, r.Name, whenBusy(r, freeze(r.Process, 0)))
		all.add("freeze-"+role+"-past-lease", r.Name, whenBusy(r, freeze(r.Process, r.Lease)))
		all.addDoor(r.Name+" to the servers", r.ToServers)
	}
	if c.ToForge != nil {
		all.addLine("forge", "the runner to the forge", c.ToForge)
		all.add("lose-forge-reply", forgeReplies, untilEffective(trap(c.ToForge, proxy.AfterCommit)))
	}
	all.add("restart-postgres", "PostgreSQL", sure(c.Postgres.Restart))
	all.add("crash-postgres", "PostgreSQL", sure(c.Postgres.Crash))
	all.add("wipe-redis", "Redis", func(ctx context.Context, _ time.Duration) (bool, error) { return true, c.Redis.Wipe(ctx) })
	if c.Redis.IsReal() {
		all.add(StopRedis, "Redis", sure(c.Redis.Restart))
	}
	return all
}

func (all catalogue) addNode(role string, n *cluster.Node) {
	all.add("kill-"+role, n.Name, end(n.Process, syscall.SIGKILL))
	all.add("term-"+role, n.Name, end(n.Process, syscall.SIGTERM))
	all.add("freeze-"+role, n.Name, freeze(n.Process, time.Second))
	all.addLine("postgres", n.Name+" to PostgreSQL", n.ToPostgres)
	all.addLine("redis", n.Name+" to Redis", n.ToRedis)
	all.add(LoseCommit, n.Name+"'s commits", trap(n.ToPostgres, proxy.BeforeCommit))
	all.add(LoseCommitReply, n.Name+"'s commits' replies", trap(n.ToPostgres, proxy.AfterCommit))
}

func (all catalogue) addDoor(name string, p *proxy.Proxy) {
	all.addLine("clients", name, p)
	all.add(LoseClientReply, "the replies of "+name, trap(p, proxy.AfterCommit))
}

func (all catalogue) addLine(to, name string, p *proxy.Proxy) {
	all.add("cut-"+to, name, func(ctx context.Context, d time.Duration) (bool, error) {
		defer p.Reconnect()
		open := p.Cut()
		cluster.Pause(ctx, d)
		return open > 0, nil
	})
	all.add("delay-"+to, name, func(ctx context.Context, d time.Duration) (bool, error) {
		end := p.Delay(d / 20)
		cluster.Pause(ctx, d)
		return end() > 0, nil
	})
}

func end(p *cluster.Process, signal syscall.Signal) injector {
	return func(ctx context.Context, d time.Duration) (bool, error) { return p.End(ctx, signal, d/2), nil }
}

func freeze(p *cluster.Process, more time.Duration) injector {
	return func(ctx context.Context, d time.Duration) (bool, error) { return p.Freeze(ctx, d+more), nil }
}

func trap(p *proxy.Proxy, at proxy.Moment) injector {
	return func(ctx context.Context, d time.Duration) (bool, error) {
		end := p.Trap(at, trapped)
		cluster.Pause(ctx, d)
		return end() > 0, nil
	}
}

// killAfterPush kills a runner once the forge has accepted something of its, and before it has learnt of that.
func killAfterPush(r *cluster.Runner, toForge *proxy.Proxy) injector {
	return func(ctx context.Context, d time.Duration) (bool, error) {
		for began := time.Now(); time.Since(began) < d && ctx.Err() == nil; {
			if sprang, _ := trap(toForge, proxy.AfterCommit)(ctx, 10*time.Millisecond); sprang {
				return r.End(ctx, syscall.SIGKILL, 0), nil
			}
		}
		return false, nil
	}
}

// untilEffective repeats a fault a few times, for one that depends on something rare.
func untilEffective(s injector) injector {
	return func(ctx context.Context, d time.Duration) (tookEffect bool, err error) {
		for tries := 0; tries < 5 && !tookEffect && err == nil; tries++ {
			tookEffect, err = s(ctx, d)
		}
		return tookEffect, err
	}
}

// sure wraps a restart, which always counts as having taken effect unless it fails.
func sure(restart func(context.Context, time.Duration) error) injector {
	return func(ctx context.Context, d time.Duration) (bool, error) { return true, restart(ctx, d/2) }
}

// whenBusy injects a fault into a runner only while it has an execution, and waits briefly for it to get one.
func whenBusy(r *cluster.Runner, s injector) injector {
	return func(ctx context.Context, d time.Duration) (bool, error) {
		for waited := time.Now(); !r.Busy(); cluster.Pause(ctx, 10*time.Millisecond) {
			if time.Since(waited) > 5*time.Second || ctx.Err() != nil {
				return false, nil
			}
		}
		return s(ctx, d)
	}
}
