package load

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

const (
	createTask = `mutation ($input: CreateTaskInput!) { createTask(input: $input) { task { id } } }`
	// eveningAttempts is so many that the faults do not use them up.
	eveningAttempts = 10
)

var bases = []string{history.LocalBase, history.RemoteBase}

// eveningStories are the kinds of story.
var eveningStories = []func(*eveningStory, context.Context){
	(*eveningStory).queueWithAFix, (*eveningStory).ruinedQueue, (*eveningStory).chain, (*eveningStory).family,
	(*eveningStory).pullRequest, (*eveningStory).inTheFolder, (*eveningStory).landByHand,
}

// eveningStory is what a person does with one task, or with a few that depend on each other.
type eveningStory struct {
	*Evening
	title, base string
	squashes    bool
}

func order(verb, name string) string { return "@" + verb + ":" + name }

func (s *eveningStory) queueWithAFix(ctx context.Context) {
	first, second := s.title+".1", s.title+".2"
	plan := &history.Plan{Title: s.title, Base: s.base, Files: []string{first, second}}
	s.create(ctx, plan, s.merging(), order(history.Break, first), order(history.Add, second))
	s.seeThrough(ctx, plan, isLanded)
}

func (s *eveningStory) ruinedQueue(ctx context.Context) {
	first, second := s.title+".1", s.title+".2"
	plan := &history.Plan{Title: s.title, Base: s.base, Files: []string{first, second}, IsRuined: true}
	s.create(ctx, plan, s.merging(), order(history.Ruin, first), order(history.Add, second))
	s.seeThrough(ctx, plan, func(now session) bool { return now.HoldReason == "CHECKS" })
}

// chain has two tasks wait for a first. Each needs the first one's file, and so must start after that has landed.
func (s *eveningStory) chain(ctx context.Context) {
	first := &history.Plan{Title: s.title, Base: s.base, Files: []string{s.title}}
	s.create(ctx, first, s.merging(), order(history.Add, s.title))
	plans := []*history.Plan{first}
	for _, name := range []string{s.title + ".x", s.title + ".y"} {
		plan, input := &history.Plan{Title: name, Base: s.base, Files: []string{name}}, s.merging()
		input["after"] = []string{first.TaskID}
		s.create(ctx, plan, input, order(history.Need, s.title)+" "+order(history.Add, name))
		plans = append(plans, plan)
	}
	for _, plan := range plans {
		s.seeThrough(ctx, plan, isLanded)
	}
}

func (s *eveningStory) family(ctx context.Context) {
	plan, input := &history.Plan{Title: s.title, Base: s.base, Files: []string{s.title + ".a", s.title + ".b"}, HasChildren: true}, s.merging()
	input["maxChildren"] = 10 // more than it needs, so that the limit does not hide a child that is created twice
	s.create(ctx, plan, input, order(history.Split, s.title))
	s.seeThrough(ctx, plan, isLanded)
}

// pullRequest has a teammate review the work, and merge it once the agent has answered that.
func (s *eveningStory) pullRequest(ctx context.Context) {
	asked := s.title + ".asked"
	plan := &history.Plan{Title: s.title, Base: history.RemoteBase, Files: []string{s.title, asked}, HasPullRequest: true}
	s.create(ctx, plan, object{"land": "PR"}, order(history.Add, s.title))
	opened, ok := s.drive(ctx, plan, func(now session) bool { return now.PullRequest.Number != 0 && now.isPushed() })
	if !ok {
		return
	}
	if err := s.project.Review(ctx, opened.PullRequest.Number, order(history.Add, asked)); err != nil {
		s.clients.surprise("the teammate could not review: %v", err)
		return
	}
	var refusal error
	_, isMerged := s.drive(ctx, plan, func(now session) bool {
		if now.Subtasks.TotalCount < 2 || !now.isPushed() {
			return false
		}
		err := s.project.Merge(ctx, now.PullRequest.Number)
		if ctx.Err() == nil {
			refusal = err
		}
		return err == nil
	})
	if !isMerged && refusal != nil {
		s.clients.surprise("the teammate could not merge: %v", refusal)
	}
	s.seeThrough(ctx, plan, isLanded)
}

// inTheFolder works where the person does.
func (s *eveningStory) inTheFolder(ctx context.Context) {
	first, second := s.title+".1", s.title+".2"
	plan := &history.Plan{Title: s.title, Files: []string{first, second}}
	s.create(ctx, plan, object{}, order(history.Add, first), order(history.Add, second))
	s.seeThrough(ctx, plan, session.isCompleted)
}

func (s *eveningStory) landByHand(ctx context.Context) {
	plan := &history.Plan{Title: s.title, Base: s.base, Files: []string{s.title}}
	s.create(ctx, plan, object{}, order(history.Add, s.title))
	if now, ok := s.drive(ctx, plan, session.isCompleted); ok {
		s.land(ctx, now, "MERGE", s.squashes)
		s.seeThrough(ctx, plan, isLanded)
	}
}

func (s *eveningStory) merging() object { return object{"land": "MERGE", "squash": s.squashes} }

func (s *eveningStory) create(ctx context.Context, plan *history.Plan, settings object, prompts ...string) {
	input := object{
		"botId": s.bot.id, "title": plan.Title, "idempotencyKey": plan.Title, "start": true, "maxAttempts": eveningAttempts,
		"instructions": prompts[0], "initialPretasks": prompts[1:],
	}
	if maps.Copy(input, settings); plan.Base != "" {
		input["base"], input["worktree"] = plan.Base, true
	}
	var data struct{ CreateTask struct{ Task history.Ref } }
	s.clients.read(ctx, s.clients.config.Token, createTask, object{"input": input}, &data)
	plan.TaskID = data.CreateTask.Task.ID
	s.record(func(h *history.Evening) { h.Plans = append(h.Plans, plan) })
}

// session is the state of a task's session.
type session struct {
	ID, HoldReason, Review string
	Pretasks               []history.Ref
	Subtasks               struct{ TotalCount int }
	PullRequest            struct{ Number int }
	CurrentExecution       struct {
		ID, Status string
		Landing    struct {
			Mode   string
			Squash bool
		}
	}
}

func isLanded(now session) bool { return now.Review == "LANDED" && now.isCompleted() }

func (now session) isCompleted() bool {
	return now.CurrentExecution.Status == history.Completed && len(now.Pretasks) == 0
}

func (now session) isPushed() bool {
	return now.isCompleted() && now.CurrentExecution.Landing.Mode != ""
}

func (s *eveningStory) seeThrough(ctx context.Context, plan *history.Plan, done func(session) bool) {
	_, ok := s.drive(ctx, plan, done)
	s.record(func(*history.Evening) { plan.IsDone = ok })
}

// drive polls a task until done returns true. Meanwhile it does only what the docs leave to a person: it lands again after
// a landing that failed, and retries a prompt that did. It therefore cannot hide work that waits without a stated reason.
func (s *eveningStory) drive(ctx context.Context, plan *history.Plan, done func(session) bool) (session, bool) {
	const retriesAtMost = 8
	var retried []string
	for l := s.clients; pause(ctx, time.Second); {
		var data struct {
			Task struct{ CurrentExecution struct{ Session session } }
		}
		if !l.read(ctx, l.config.Token, `query ($id: ID!) { task(id: $id) { currentExecution { session { id holdReason review pretasks { id }
			subtasks { totalCount } pullRequest { number } currentExecution { id status landing { mode squash } } } } } }`, object{"id": plan.TaskID}, &data) {
			break
		}
		now := data.Task.CurrentExecution.Session
		if done(now) {
			return now, true
		}
		e := now.CurrentExecution
		if e.Status != history.Failed || len(retried) == retriesAtMost || slices.Contains(retried, e.ID) {
			continue
		}
		retried = append(retried, e.ID)
		s.record(func(h *history.Evening) { h.Retries++ })
		if e.Landing.Mode != "" {
			s.land(ctx, now, e.Landing.Mode, e.Landing.Squash)
		} else {
			l.tryMutation(ctx, l.config.Token, `mutation ($id: ID!, $key: String) { retryPrompt(sessionId: $id, idempotencyKey: $key) { session { id } } }`,
				object{"id": now.ID, "key": e.ID})
		}
	}
	return session{}, false
}

func (s *eveningStory) land(ctx context.Context, now session, mode string, squash bool) {
	input := object{"sessionId": now.ID, "mode": mode, "squash": squash, "idempotencyKey": now.CurrentExecution.ID}
	s.clients.tryMutation(ctx, s.clients.config.Token, `mutation ($input: LandSessionInput!) { landSession(input: $input) { execution { id } } }`, object{"input": input})
}
