schema:
  - schema.graphqls

exec:
  package: generated
  layout: single-file
  filename: graph/generated/generated.go
  # The loader fetches for a whole list at once, so a goroutine for each entry would only cost memory.
  worker_limit: 1

model:
  package: model
  filename: graph/model/generated.go

# There is no resolver section: the resolvers in graph/ are written by hand, a file
# for each concept, and the compiler checks them against the generated interfaces.

autobind:
  - github.com/errand/errand/graph/model

omit_complexity: true
omit_getters: true
omit_interface_checks: true
omit_root_models: true
omit_gqlgen_version_in_file_notice: true
skip_mod_tidy: true
skip_validation: true

# Most types are the feature packages' own, so that resolvers have nothing to copy.
models:
  Int:
    model: github.com/99designs/gqlgen/graphql.Int
  Long:
    model: github.com/99designs/gqlgen/graphql.Int64
  ID:
    model: github.com/errand/errand/graph/model.ID
  DateTime:
    model: github.com/errand/errand/graph/model.DateTime
  Cursor:
    model: github.com/errand/errand/graph/model.Cursor
  JSON:
    model: github.com/errand/errand/graph/model.JSON
  Upload:
    model: github.com/errand/errand/graph/model.Upload
  ErrorCode:
    model: github.com/errand/errand/internal/base/fault.Code
  PageInfo:
    model: github.com/errand/errand/internal/server/infra/keyset.Info
  Role:
    model: github.com/errand/errand/internal/server/auth.Role
  Workspace:
    model: github.com/errand/errand/internal/server/account.Workspace
  User:
    model: github.com/errand/errand/internal/server/account.User
  Token:
    model: github.com/errand/errand/internal/server/account.Token
    fields: # an empty id is null
      parentId: { resolver: true }
  Bot:
    model: github.com/errand/errand/internal/server/account.Bot
    fields: # a hold that has passed is null
      heldUntil: { resolver: true }
  BotKind:
    model: github.com/errand/errand/internal/server/account.BotKind
  BotEndpoint:
    model: github.com/errand/errand/internal/server/account.Endpoint
  BotEndpointInput:
    model: github.com/errand/errand/internal/server/account.Endpoint
  Webhook:
    model: github.com/errand/errand/internal/server/webhook/notify.Webhook
  WebhookFormat:
    model: github.com/errand/errand/internal/server/webhook/notify.Format
  CreateWebhookInput:
    model: github.com/errand/errand/internal/server/webhook/notify.NewWebhook
  UpdateWebhookInput:
    model: github.com/errand/errand/internal/server/webhook/notify.Changes
  Runner:
    model: github.com/errand/errand/internal/server/account.Runner
  LoginInput:
    model: github.com/errand/errand/internal/server/account.Credentials
  AddMemberInput:
    model: github.com/errand/errand/internal/server/account.NewMember
  CreateBotInput:
    model: github.com/errand/errand/internal/server/account.NewBot
  UpdateBotInput:
    model: github.com/errand/errand/internal/server/account.BotChanges
  CreateTokenInput:
    model: github.com/errand/errand/internal/server/account.NewToken
  ProjectFolderInput:
    model: github.com/errand/errand/internal/server/account.Folder
  SessionFolder:
    model: github.com/errand/errand/internal/server/task.SessionFolder
  AnnounceRunnerInput:
    model: github.com/errand/errand/internal/server/account.Announcement
  Document:
    model: github.com/errand/errand/internal/server/document.Document
  DocumentVersion:
    model: github.com/errand/errand/internal/server/document.Version
  UpdateDocumentInput:
    model: github.com/errand/errand/internal/server/document.Edit
  Task:
    model: github.com/errand/errand/internal/server/task.Task
    fields: # empty text is null, and the actions depend on the bot
      allowedActions: { resolver: true }
      description: { resolver: true }
      schedule: { resolver: true }
      tokenBudget: { resolver: true }
      project: { resolver: true }
  TaskStatus:
    model: github.com/errand/errand/internal/server/task.Status
  TaskOrder:
    model: github.com/errand/errand/internal/server/task.Order
  SessionOrder:
    model: github.com/errand/errand/internal/server/task.SessionOrder
  TaskGroup:
    model: github.com/errand/errand/internal/server/task.Group
  TaskAction:
    model: github.com/errand/errand/internal/server/task.Action
  TaskCounts:
    model: github.com/errand/errand/internal/server/task.Counts
  TaskFilter:
    model: github.com/errand/errand/internal/server/task.Filter
  CreateTaskInput:
    model: github.com/errand/errand/internal/server/task.NewTask
  Execution:
    model: github.com/errand/errand/internal/server/task.Execution
    fields: # empty text is null
      summary: { resolver: true }
  Trigger:
    model: github.com/errand/errand/internal/server/task.Trigger
  WaitReason:
    model: github.com/errand/errand/internal/server/task.WaitReason
  ExecutionError:
    model: github.com/errand/errand/internal/server/task.Failure
  ExecutionErrorInput:
    model: github.com/errand/errand/internal/server/task.Failure
  Outcome:
    model: github.com/errand/errand/internal/server/task.Outcome
  FinishExecutionInput:
    model: github.com/errand/errand/internal/server/task.Result
  ClaimExecutionInput:
    model: github.com/errand/errand/internal/server/task.ClaimRequest
  ClaimPayload:
    model: github.com/errand/errand/internal/server/task.Claim
  Usage:
    model: github.com/errand/errand/internal/server/task.Usage
  UsageInput:
    model: github.com/errand/errand/internal/server/task.Usage
  UsageGroup:
    model: github.com/errand/errand/internal/server/task.SpendGroup
  UsageRow:
    model: github.com/errand/errand/internal/server/task.SpendRow
  Step:
    model: github.com/errand/errand/internal/server/task.Step
  StepStatus:
    model: github.com/errand/errand/internal/server/task.StepStatus
  StepInput:
    model: github.com/errand/errand/internal/server/task.StepReport
  Intervention:
    model: github.com/errand/errand/internal/server/task.Intervention
  InterventionKind:
    model: github.com/errand/errand/internal/server/task.InterventionKind
  InterventionStatus:
    model: github.com/errand/errand/internal/server/task.InterventionStatus
  InterventionAction:
    model: github.com/errand/errand/internal/server/task.Choice
  InterventionActionInput:
    model: github.com/errand/errand/internal/server/task.Choice
  InterventionResponse:
    model: github.com/errand/errand/internal/server/task.Response
  ResolveInterventionInput:
    model: github.com/errand/errand/internal/server/task.Answer
  RequestInterventionInput:
    model: github.com/errand/errand/internal/server/task.Question
  Rule:
    model: github.com/errand/errand/internal/server/policy.Rule
  RuleEffect:
    model: github.com/errand/errand/internal/base/rule.Effect
  RuleKind:
    model: github.com/errand/errand/internal/base/rule.Kind
  RuleScope:
    model: github.com/errand/errand/internal/server/task.RuleScope
  AddRuleInput:
    model: github.com/errand/errand/internal/server/policy.NewRule
  AppliedRule:
    model: github.com/errand/errand/internal/server/policy.AppliedRule
  SuggestedRule:
    model: github.com/errand/errand/internal/server/policy.Suggestion
  PermissionSubjectInput:
    model: github.com/errand/errand/internal/base/rule.Subject
  SandboxLevel:
    model: github.com/errand/errand/internal/server/task.SandboxLevel
  ReportSandboxInput:
    model: github.com/errand/errand/internal/server/task.SandboxReport
  Deliverable:
    model: github.com/errand/errand/internal/server/task.File
  Attachment:
    model: github.com/errand/errand/internal/server/task.File
  AddDeliverableInput:
    model: github.com/errand/errand/internal/server/task.Delivery
  Message:
    model: github.com/errand/errand/internal/server/task.Message
  MessageKind:
    model: github.com/errand/errand/internal/server/task.MessageKind
  BotMessageInput:
    model: github.com/errand/errand/internal/server/task.BotMessage
  SendMessageInput:
    model: github.com/errand/errand/internal/server/task.PersonMessage
  Session:
    model: github.com/errand/errand/internal/server/task.Session
    fields: # empty text is null
      externalId: { resolver: true }
      title: { resolver: true }
      project: { resolver: true }
      branch: { resolver: true }
      baseCommit: { resolver: true }
      holdReason: { resolver: true }
      importFingerprint: { resolver: true }
      isInTerminal: { fieldName: InTerminal }
  SessionSource:
    model: github.com/errand/errand/internal/server/task.Source
  SessionFilter:
    model: github.com/errand/errand/internal/server/task.SessionFilter
  OpenSessionInput:
    model: github.com/errand/errand/internal/server/task.NewSession
  ReportSessionInput:
    model: github.com/errand/errand/internal/server/task.SessionReport
  SendPromptPayload:
    model: github.com/errand/errand/internal/server/task.SentPrompt
  HoldReason:
    model: github.com/errand/errand/internal/server/task.HoldReason
  Pretask:
    model: github.com/errand/errand/internal/server/task.Pretask
    fields: # a queue is read without it
      content: { resolver: true }
  PretaskStatus:
    model: github.com/errand/errand/internal/server/task.PretaskStatus
  AddPretaskInput:
    model: github.com/errand/errand/internal/server/task.NewPretask
  Subtask:
    model: github.com/errand/errand/internal/server/task.Subtask
    fields: # empty text is null
      importFingerprint: { resolver: true }
  SubtaskFilter:
    model: github.com/errand/errand/internal/server/task.SubtaskFilter
  Checkpoint:
    model: github.com/errand/errand/internal/server/task.Checkpoint
  ReportCheckpointInput:
    model: github.com/errand/errand/internal/server/task.CheckpointReport
  DiffInput:
    model: github.com/errand/errand/internal/server/task.DiffReport
  DiffSpan:
    model: github.com/errand/errand/internal/server/task.Span
  Diff:
    model: github.com/errand/errand/internal/server/diffstore.Diff
  FileDiff:
    model: github.com/errand/errand/internal/server/diffstore.FileDiff
  FileChange:
    model: github.com/errand/errand/internal/server/diffstore.FileChange
  OmittedPath:
    model: github.com/errand/errand/internal/server/diffstore.OmittedPath
  OmittedPathInput:
    model: github.com/errand/errand/internal/server/diffstore.OmittedPath
  ScheduleType:
    model: github.com/errand/errand/internal/server/task.ScheduleType
  ScheduleInput:
    model: github.com/errand/errand/internal/server/schedule.Input
  Frequency:
    model: github.com/errand/errand/internal/server/schedule.Frequency
  OverlapPolicy:
    model: github.com/errand/errand/internal/server/schedule.OverlapPolicy
  MissedRunPolicy:
    model: github.com/errand/errand/internal/server/schedule.MissedRunPolicy
  ImportSessionInput:
    model: github.com/errand/errand/internal/server/task.Import
  ImportSubtaskInput:
    model: github.com/errand/errand/internal/server/task.ImportedSubtask
  ImportedCheckpointInput:
    model: github.com/errand/errand/internal/server/task.ImportedCheckpoint
  ImportMessagesInput:
    model: github.com/errand/errand/internal/server/task.ImportedMessages
  ImportedMessageInput:
    model: github.com/errand/errand/internal/server/task.ImportedMessage
  ImportDiffInput:
    model: github.com/errand/errand/internal/server/task.ImportedDiff
  FinishImportInput:
    model: github.com/errand/errand/internal/server/task.ImportEnd
  StartTerminalTurnInput:
    model: github.com/errand/errand/internal/server/task.TerminalTurn
  EndTerminalTurnPayload:
    model: github.com/errand/errand/internal/server/task.TurnEnd
  UpdateTaskInput:
    fields:
      botId: { omittable: true }
      title: { omittable: true }
      description: { omittable: true }
      project: { omittable: true }
      worktree: { omittable: true }
      initialPretasks: { omittable: true }
      schedule: { omittable: true }
      timeoutSeconds: { omittable: true }
      maxAttempts: { omittable: true }
      tokenBudget: { omittable: true }
