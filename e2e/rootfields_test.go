package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// The kinds of caller: the rows of the access table.
var (
	admins   = []string{"admin"}
	members  = []string{"member", "admin"}
	people   = []string{"viewer", "member", "admin"}
	botToken = []string{"bot"}
	bots     = []string{"secret", "bot"}
	signedIn = slices.Concat(bots, people)
	everyone = slices.Concat([]string{"nobody"}, signedIn)
)

const (
	taskTree = `id title bot { id } creator { id } document { id } currentExecution { id } executions { nodes { id } } deliverables { nodes { id } } after dependencyGraph { id } parent { id } reviewer { id } parameters { name } skippedRuns { count } url usage { costUsd } sessions { nodes { id } } deliveries { nodes { id } }`
	runTree  = `id prompt model condition { name } checks { name } continues { id } followUps { id } steps { id } session { id } messages { nodes { id } } interventions { nodes { id } }`
)

// rootFields has one use of every root field: who may make it, and the events that it
// then causes. An operation names what it needs as <thing>, which props supplies.
var rootFields = map[string]struct {
	callers   []string
	operation string
	events    []string
}{
	"Query.viewer":            {signedIn, `viewer { actor { id } phone { id } tokens { id } workspace { id dailyCap { spentTokens } members { user { id } } } }`, nil},
	"Query.node":              {signedIn, `node(id: <question>) { id }`, nil},
	"Query.nodes":             {signedIn, `nodes(ids: [<task>, <question>]) { id }`, nil},
	"Query.executions":        {signedIn, `executions { totalCount nodes {` + runTree + `} }`, nil},
	"Query.auditLog":          {admins, `auditLog { nodes { subjectId actor { id } } }`, nil},
	"Query.signInLink":        {everyone, `signInLink(code: <code>) { userId }`, nil},
	"Query.singleSignOnUrl":   {everyone, `singleSignOnUrl`, nil},
	"Query.bot":               {signedIn, `bot(id: <bot>) { id document { id } tokens { id } runners { id } }`, nil},
	"Query.bots":              {signedIn, `bots { id document { id } tokens { id } runners { id } }`, nil},
	"Query.task":              {signedIn, `task(id: <task>) {` + taskTree + `}`, nil},
	"Query.tasks":             {signedIn, `tasks { totalCount nodes {` + taskTree + `} }`, nil},
	"Query.taskCounts":        {signedIn, `taskCounts(filter: {botId: <bot>}) { inProgress upcoming finished needsAction }`, nil},
	"Query.execution":         {signedIn, `execution(id: <execution>) {` + runTree + `}`, nil},
	"Query.pendingExecutions": {bots, `pendingExecutions { id }`, nil},
	"Query.interventions":     {signedIn, `interventions { totalCount nodes { id } }`, nil},
	"Query.document":          {signedIn, `document(id: <document>) { id currentVersion { id } }`, nil},
	"Query.session": {signedIn, `session(id: <session>) { id runner { id } baseSession { id } latestLanding { id } comments { id }
		arguments { name } deliveryLines children { id diff { patchUrl } } reviewedDiff { patchUrl } secondOpinion { task { id } } }`, nil},
	"Query.sessions":        {signedIn, `sessions { totalCount nodes { id pretasks { id } nextPretask { id } subtasks { nodes { id } } } }`, nil},
	"Query.subtask":         {signedIn, `subtask(id: <subtask>) { id messages { nodes { id } } checkpoints { nodes { id } } }`, nil},
	"Query.subtasks":        {signedIn, `subtasks { totalCount nodes { id diff { patchUrl } checkpoints { nodes { id } } } }`, nil},
	"Query.delivery":        {people, `delivery(id: <delivery>) { id payload session { id } }`, nil},
	"Query.previewSchedule": {signedIn, `previewSchedule(schedule: {cron: "@daily"})`, nil},
	"Query.usage":           {people, `usage(from: "2000-01-01T00:00:00Z", to: "2200-01-01T00:00:00Z", groupBy: TASK) { key }`, nil},
	"Query.report":          {people, `report { attention { task { id } session { id } execution { id } intervention { id } bot { id } } prompts { nodes { id reply } } totals { prompts } }`, nil},
	"Query.blame":           {people, `blame(sessionId: <changed>, path: "a.txt") { subtask { id } }`, nil},
	"Query.fileText":        {people, `fileText(sessionId: <readable>, ref: "b", path: "a.txt")`, []string{"FileRequested"}},
	"Query.fileRequests":    {botToken, `fileRequests(runnerId: <runner>) { id }`, nil},
	"Query.eventCursor":     {signedIn, `eventCursor`, nil},
	"Query.webhooks":        {admins, `webhooks { id }`, nil},
	"Query.rules":           {slices.Concat(botToken, people), `rules { isBuiltIn createdBy { id } }`, nil},
	"Query.events":          {signedIn, `events(first: 200) { nodes {` + eventFields + `} }`, nil},

	"Mutation.login":            {everyone, `login(input: {email: <email>, password: "correct horse", workspace: <slug>}) { token }`, nil},
	"Mutation.redeemSignInLink": {everyone, `redeemSignInLink(code: <code>) { token }`, nil},
	"Mutation.createSignInLink": {admins, `createSignInLink(userId: <user>) { code }`, nil},
	"Mutation.logout":           {people, `logout { id }`, nil},
	"Mutation.changePassword":   {people, `changePassword(new: "battery staple") { token }`, nil},
	"Mutation.addMember":        {admins, `addMember(input: {email: "new@example.com", name: "New"}) { member { user { id } } }`, nil},
	"Mutation.updateMember":     {admins, `updateMember(id: <user>, role: ADMIN) { member { role } }`, nil},
	"Mutation.removeMember":     {admins, `removeMember(id: <user>) { id }`, nil},
	"Mutation.updateProfile":    {people, `updateProfile(input: {name: "Renamed"}) { member { role } }`, nil},
	"Mutation.revokeInvitation": {admins, `revokeInvitation(userId: <user>) { member { invitation { expiresAt } } }`, nil},
	"Mutation.connectPhone":     {admins, `connectPhone(server: <ntfy>) { url }`, nil},
	"Mutation.disconnectPhone":  {people, `disconnectPhone { id }`, nil},
	"Mutation.createBot":        {admins, `createBot(input: {name: "new"}) { bot { id } }`, nil},
	"Mutation.updateBot":        {admins, `updateBot(id: <bot>, input: {name: "renamed"}) { bot { id } }`, nil},
	"Mutation.archiveBot":       {admins, `archiveBot(id: <idleBot>) { bot { id } }`, nil},
	"Mutation.releaseBotHold":   {admins, `releaseBotHold(id: <bot>) { bot { id } }`, nil},
	"Mutation.setDailyCap":      {admins, `setDailyCap(input: {botId: <bot>, maxCostUsd: 1000}) { dailyCap { spentCostUsd } }`, nil},
	"Mutation.createToken":      {admins, `createToken(input: {name: "new", botId: <bot>}) { secret }`, nil},
	"Mutation.revokeToken":      {people, `revokeToken(id: <token>) { id }`, nil},

	"Mutation.createWebhook": {admins, `createWebhook(input: {url: <url>, types: ["RunSkipped"]}) { secret }`, nil},
	"Mutation.updateWebhook": {admins, `updateWebhook(id: <webhook>, input: {format: SLACK}) { webhook { id } }`, nil},
	"Mutation.testWebhook":   {admins, `testWebhook(id: <webhook>) { webhook { id } }`, nil},
	"Mutation.deleteWebhook": {admins, `deleteWebhook(id: <webhook>) { id }`, nil},

	"Mutation.addRule":    {admins, `addRule(input: {effect: ALLOW, kind: HOST, pattern: "example.com"}) { rule { id } }`, nil},
	"Mutation.removeRule": {admins, `removeRule(id: <rule>) { id }`, nil},

	"Mutation.createTask":         {members, `createTask(input: {botId: <bot>, title: "New"}) { task { id } }`, []string{"TaskCreated"}},
	"Mutation.updateTask":         {members, `updateTask(id: <upcoming>, input: {title: "Edited"}) { task { id } }`, []string{"TaskUpdated"}},
	"Mutation.deleteTask":         {members, `deleteTask(id: <upcoming>) { id }`, []string{"TaskDeleted"}},
	"Mutation.startTask":          {members, `startTask(id: <upcoming>) { task { id } }`, started},
	"Mutation.pauseTask":          {members, `pauseTask(id: <task>) { task { id } }`, []string{"TaskStatusChanged:PAUSED"}},
	"Mutation.resumeTask":         {members, `resumeTask(id: <paused>) { task { id } }`, []string{"TaskStatusChanged:IN_PROGRESS"}},
	"Mutation.stopTask":           {members, `stopTask(id: <task>) { task { id } }`, stopped},
	"Mutation.restartTask":        {members, `restartTask(id: <finished>) { task { id } }`, startedOver},
	"Mutation.sendMessage":        {members, `sendMessage(input: {executionId: <execution>, body: "Hi"}) { message { id } }`, []string{"MessageAdded"}},
	"Mutation.setScheduleEnabled": {members, `setScheduleEnabled(taskId: <scheduled>, enabled: false) { task { id } }`, []string{"TaskUpdated"}},
	"Mutation.setTrigger":         {members, `setTrigger(input: {taskId: <upcoming>, newSecret: true}) { secret }`, []string{"TaskUpdated"}},
	"Mutation.removeTrigger":      {members, `removeTrigger(taskId: <triggered>) { task { id } }`, []string{"TaskUpdated"}},
	"Mutation.replayDelivery":     {members, `replayDelivery(id: <delivery>) { delivery { id } }`, []string{"TaskUpdated"}},
	"Mutation.resolveIntervention": {
		members, `resolveIntervention(id: <question>, input: {action: "yes"}) { intervention { id } }`,
		[]string{"InterventionResolved", "TaskStatusChanged:IN_PROGRESS"},
	},
	"Mutation.updateDocument":         {members, `updateDocument(id: <document>, input: {content: "New"}) { document { id } }`, []string{"DocumentUpdated"}},
	"Mutation.restoreDocumentVersion": {members, `restoreDocumentVersion(id: <edited>, version: 1) { document { id } }`, []string{"DocumentUpdated"}},

	"Mutation.openSession":     {members, `openSession(input: {botId: <bot>}) { session { id } }`, []string{"SessionUpdated"}},
	"Mutation.deleteSession":   {members, `deleteSession(id: <opened>) { id }`, []string{"SessionDeleted"}},
	"Mutation.releaseSession":  {members, `releaseSession(id: <held>) { session { id } }`, []string{"SessionUpdated"}},
	"Mutation.revertSubtask":   {members, `revertSubtask(id: <undoable>) { execution { id } }`, started},
	"Mutation.sendPrompt":      {members, `sendPrompt(sessionId: <session>, content: "Now") { message { id } }`, []string{"MessageAdded"}},
	"Mutation.addPretask":      {members, `addPretask(input: {sessionId: <session>, content: "Later"}) { pretask { id } }`, []string{"PretaskQueueChanged"}},
	"Mutation.updatePretask":   {members, `updatePretask(id: <pretask>, content: "Other") { pretask { id } }`, []string{"PretaskQueueChanged"}},
	"Mutation.deletePretask":   {members, `deletePretask(id: <pretask>) { id }`, []string{"PretaskQueueChanged"}},
	"Mutation.reorderPretasks": {members, `reorderPretasks(sessionId: <session>, pretaskIds: [<pretask>]) { session { id } }`, nil},
	"Mutation.setAutoExecute":  {members, `setAutoExecute(sessionId: <session>, enabled: false) { session { id } }`, []string{"SessionUpdated"}},
	"Mutation.runNextPretask":  {members, `runNextPretask(sessionId: <queued>) { session { id } }`, firstPretaskStarted},
	"Mutation.retryPrompt":     {members, `retryPrompt(sessionId: <failed>) { session { id } }`, pretaskResumed},
	"Mutation.skipPrompt":      {members, `skipPrompt(sessionId: <failed>) { session { id } }`, []string{"PretaskCompleted", "PretaskQueueEmpty", "SessionUpdated"}},
	"Mutation.completePretask": {members, `completePretask(id: <pretask>) { pretask { id } }`, []string{"PretaskCompleted", "PretaskQueueEmpty"}},

	"Mutation.landSession":    {members, `landSession(input: {sessionId: <changed>, mode: PUSH}) { execution { id } }`, started},
	"Mutation.acceptSession":  {members, `acceptSession(id: <changed>) { session { id } }`, []string{"ReviewClosed"}},
	"Mutation.discardSession": {members, `discardSession(id: <changed>) { session { id } }`, []string{"ReviewClosed"}},
	"Mutation.addComment":     {members, `addComment(input: {sessionId: <changed>, path: "a.txt", line: 1, body: "Why?"}) { comment { id } }`, []string{"CommentsChanged"}},
	"Mutation.deleteComment":  {members, `deleteComment(id: <comment>) { id }`, []string{"CommentsChanged"}},
	"Mutation.sendComments":   {members, `sendComments(sessionId: <commented>) { session { id } }`, append([]string{"CommentsChanged"}, started...)},
	"Mutation.reportBranch": {
		botToken, `reportBranch(input: {sessionId: <changed>, runnerId: <runner>, branch: "b", base: "main", head: "c", ahead: 1, behind: 0, isPushed: false, isMerged: false}) { session { id } }`,
		[]string{"BranchUpdated"},
	},
	"Mutation.reportPullRequest": {
		botToken, `reportPullRequest(input: {sessionId: <landing>, runnerId: <runner>, number: 1, url: "https://forge.example/1", state: OPEN}) { session { id } }`,
		[]string{"PullRequestUpdated"},
	},
	"Mutation.answerFileRequest": {botToken, `answerFileRequest(id: <fresh>, text: "") { id }`, nil},

	"Mutation.importSession": {members, `importSession(input: {source: CLINE, externalId: <fresh>}) { session { title } }`, []string{"SessionUpdated"}},
	"Mutation.importSubtask": {members, `importSubtask(input: {sessionId: <imported>, index: 0, prompt: "Old"}) { subtask { id } }`, []string{"SubtaskStarted"}},
	"Mutation.importMessages": {
		members, `importMessages(input: {subtaskId: <importedPrompt>, offset: 0, last: true, messages: [{body: "Done"}]}) { subtask { id } }`, []string{"SubtaskUpdated"},
	},
	"Mutation.importDiff": {
		members, `importDiff(input: {sessionId: <imported>, of: [<imported>], fromRef: "a", toRef: "a"}) { session { id } }`, []string{"SessionUpdated"},
	},
	"Mutation.finishImport":      {members, `finishImport(input: {sessionId: <imported>, subtaskCount: 0}) { session { id } }`, []string{"SessionUpdated"}},
	"Mutation.startTerminalTurn": {members, `startTerminalTurn(input: {externalId: <fresh>, prompt: "Hi"}) { subtask { index } }`, inTerminal},
	"Mutation.endTerminalTurn":   {members, `endTerminalTurn(sessionId: <terminal>, subtaskId: <turn>) { session { id } }`, nil},
	"Mutation.leaveTerminal":     {members, `leaveTerminal(sessionId: <terminal>) { session { id } }`, []string{"SessionUpdated"}},

	"Mutation.announceRunner": {botToken, `announceRunner(input: {key: "k", name: "n", agent: "command", projects: []}) { runner { name } }`, nil},
	"Mutation.heartbeat":      {botToken, `heartbeat(runnerId: <leaving>, executionIds: [<execution>]) { hasWork }`, nil},
	"Mutation.signOffRunner":  {botToken, `signOffRunner(id: <leaving>) { runner { online } }`, nil},
	"Mutation.claimExecution": {botToken, `claimExecution(input: {executionId: <unclaimed>}) { secret }`, []string{"ExecutionClaimed", "SubtaskStarted"}},
	"Mutation.renewLease":     {bots, `renewLease(executionId: <execution>) { execution { id } }`, nil},
	"Mutation.declinePause":   {bots, `declinePause(executionId: <execution>, reason: "No") { execution { id } }`, nil},
	"Mutation.reportSteps":    {bots, `reportSteps(executionId: <execution>, steps: [{orderIndex: 7}]) { execution { id } }`, []string{"StepUpdated"}},
	"Mutation.reportUsage": {
		bots, `reportUsage(executionId: <execution>, usage: {inputTokens: 5}) { execution { id } }`, []string{"TokenUsageUpdated"},
	},
	"Mutation.reportSandbox": {
		bots, `reportSandbox(input: {executionId: <execution>, level: FULL, blockedHosts: ["example.com:443"]}) { execution { id } }`, []string{"HostBlocked"},
	},
	"Mutation.reportChecks": {
		bots, `reportChecks(input: {executionId: <execution>, key: <checkKey>, checks: [{name: "test", status: PENDING}]}) { execution { id } }`, []string{"CheckUpdated"},
	},
	"Mutation.reportCondition": {bots, `reportCondition(input: {executionId: <execution>, key: <checkKey>, isMet: true}) { mayStart }`, nil},
	"Mutation.createChildTask": {
		bots, `createChildTask(input: {executionId: <execution>, title: "Part", instructions: "Do a part"}) { child { id diff { patchUrl } } }`,
		slices.Insert(slices.Clone(childCreated), 3, "SessionUpdated"),
	},
	"Mutation.submitVerdict": {bots, `submitVerdict(input: {executionId: <review>, approve: true}) { execution { id } }`, nil},
	"Mutation.reportStall":   {bots, `reportStall(input: {executionId: <execution>, kind: SILENCE}) { execution { id } }`, []string{"ExecutionStalled"}},
	"Mutation.reportMessages": {
		bots, `reportMessages(executionId: <execution>, messages: [{body: "Hi"}]) { execution { id } }`, []string{"MessageAdded"},
	},
	"Mutation.acknowledgeMessage": {bots, `acknowledgeMessage(id: <message>) { message { id } }`, []string{"SubtaskStarted"}},
	"Mutation.returnMessage":      {bots, `returnMessage(id: <message>) { message { id } }`, nil},
	"Mutation.reportSession":      {bots, `reportSession(input: {executionId: <execution>, branch: "b"}) { session { id } }`, []string{"SessionUpdated"}},
	"Mutation.reportCheckpoint":   {bots, `reportCheckpoint(input: {subtaskId: <subtask>, ref: "a"}) { checkpoint { id } }`, []string{"CheckpointAdded"}},
	"Mutation.reportNoDiff":       {bots, `reportNoDiff(subtaskId: <subtask>, reason: "No git") { subtask { id } }`, []string{"SubtaskUpdated"}},
	"Mutation.requestIntervention": {
		bots, `requestIntervention(input: {executionId: <execution>, prompt: "Why?"}) { intervention { id } }`,
		[]string{"InterventionRequested", "TaskStatusChanged:PENDING_ACTION"},
	},
	"Mutation.withdrawIntervention": {
		bots, `withdrawIntervention(id: <question>) { intervention { id } }`, []string{"InterventionExpired", "TaskStatusChanged:IN_PROGRESS"},
	},
	"Mutation.addDeliverable": {bots, `addDeliverable(input: {executionId: <execution>, file: $file}) { deliverable { id } }`, []string{"DeliverableAdded"}},
	"Mutation.finishExecution": {
		bots, `finishExecution(input: {executionId: <execution>, outcome: COMPLETED}) { execution { id } }`,
		[]string{"ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED"},
	},

	"Subscription.events":        {signedIn, `events(after: <start>) {` + eventFields + `}`, nil},
	"Subscription.taskEvents":    {signedIn, `taskEvents(after: <start>, taskId: <task>) { taskId }`, nil},
	"Subscription.sessionEvents": {signedIn, `sessionEvents(after: <start>) { sessionId }`, nil},
}

func TestEveryRootFieldIsInTheTable(t *testing.T) {
	w := newWorld(t)
	var served []string
	for _, root := range []string{"Query", "Mutation", "Subscription"} {
		for _, field := range texts(w.As("").Do(`{ __type(name: "` + root + `") { fields(includeDeprecated: true) { name } } }`).Get("__type.fields.#.name")) {
			served = append(served, root+"."+field)
		}
	}
	require.ElementsMatch(t, served, slices.Collect(maps.Keys(rootFields)), "give each root field a row in rootFields")
	for name, row := range rootFields {
		_, field, _ := strings.Cut(name, ".")
		require.Regexp(t, `^`+field+`\b`, row.operation)
	}
}

var placeholder = regexp.MustCompile(`<\w+>`)

// fill returns a root field's whole operation, with a value for each <thing>.
func fill(name string, value func(thing string) string) string {
	root, _, _ := strings.Cut(name, ".")
	body := placeholder.ReplaceAllStringFunc(rootFields[name].operation, func(thing string) string {
		return `"` + value(strings.Trim(thing, "<>")) + `"`
	})
	if strings.Contains(body, "$file") {
		root += "($file: Upload!)"
	}
	return strings.ToLower(root[:1]) + root[1:] + " { " + body + " }"
}

// send sends any operation that fill made, and returns its first result.
func send(c *apptest.Client, operation string) *apptest.Reply {
	switch {
	case strings.HasPrefix(operation, "subscription"):
		stream := c.Subscribe(operation)
		defer stream.Close()
		return stream.Next()
	case strings.Contains(operation, "$file"):
		return c.Upload(operation, vars{"file": nil}, apptest.File{Variable: "file", Name: "new.txt", Content: strings.NewReader("new")})
	}
	return c.Try(operation)
}
