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
    model: github.com/errand/errand/internal/fault.Code
  PageInfo:
    model: github.com/errand/errand/internal/page.Info
  Role:
    model: github.com/errand/errand/internal/auth.Role
  Workspace:
    model: github.com/errand/errand/internal/account.Workspace
  User:
    model: github.com/errand/errand/internal/account.User
  Token:
    model: github.com/errand/errand/internal/account.Token
    fields: # an empty id is null
      parentId: { resolver: true }
  Bot:
    model: github.com/errand/errand/internal/account.Bot
    fields: # a hold that has passed is null
      heldUntil: { resolver: true }
  BotKind:
    model: github.com/errand/errand/internal/account.BotKind
  BotEndpoint:
    model: github.com/errand/errand/internal/account.Endpoint
  BotEndpointInput:
    model: github.com/errand/errand/internal/account.Endpoint
  Webhook:
    model: github.com/errand/errand/internal/notify.Webhook
  WebhookFormat:
    model: github.com/errand/errand/internal/notify.Format
  CreateWebhookInput:
    model: github.com/errand/errand/internal/notify.NewWebhook
  UpdateWebhookInput:
    model: github.com/errand/errand/internal/notify.Changes
  Runner:
    model: github.com/errand/errand/internal/account.Runner
  LoginInput:
    model: github.com/errand/errand/internal/account.Credentials
  AddMemberInput:
    model: github.com/errand/errand/internal/account.NewMember
  CreateBotInput:
    model: github.com/errand/errand/internal/account.NewBot
  UpdateBotInput:
    model: github.com/errand/errand/internal/account.BotChanges
  CreateTokenInput:
    model: github.com/errand/errand/internal/account.NewToken
  ProjectFolderInput:
    model: github.com/errand/errand/internal/account.Folder
  SessionFolder:
    model: github.com/errand/errand/internal/task.SessionFolder
  AnnounceRunnerInput:
    model: github.com/errand/errand/internal/account.Announcement
  Document:
    model: github.com/errand/errand/internal/document.Document
  DocumentVersion:
    model: github.com/errand/errand/internal/document.Version
  UpdateDocumentInput:
    model: github.com/errand/errand/internal/document.Edit
  Task:
    model: github.com/errand/errand/internal/task.Task
    fields: # empty text is null, and the actions depend on the bot
      allowedActions: { resolver: true }
      description: { resolver: true }
      schedule: { resolver: true }
      tokenBudget: { resolver: true }
      project: { resolver: true }
  TaskStatus:
    model: github.com/errand/errand/internal/task.Status
  TaskOrder:
    model: github.com/errand/errand/internal/task.Order
  SessionOrder:
    model: github.com/errand/errand/internal/task.SessionOrder
  TaskGroup:
    model: github.com/errand/errand/internal/task.Group
  TaskAction:
    model: github.com/errand/errand/internal/task.Action
  TaskCounts:
    model: github.com/errand/errand/internal/task.Counts
  TaskFilter:
    model: github.com/errand/errand/internal/task.Filter
  CreateTaskInput:
    model: github.com/errand/errand/internal/task.NewTask
  Execution:
    model: github.com/errand/errand/internal/task.Execution
    fields: # empty text is null
      summary: { resolver: true }
  Trigger:
    model: github.com/errand/errand/internal/task.Trigger
  WaitReason:
    model: github.com/errand/errand/internal/task.WaitReason
  ExecutionError:
    model: github.com/errand/errand/internal/task.Failure
  ExecutionErrorInput:
    model: github.com/errand/errand/internal/task.Failure
  Outcome:
    model: github.com/errand/errand/internal/task.Outcome
  FinishExecutionInput:
    model: github.com/errand/errand/internal/task.Result
  ClaimExecutionInput:
    model: github.com/errand/errand/internal/task.ClaimRequest
  ClaimPayload:
    model: github.com/errand/errand/internal/task.Claim
  Usage:
    model: github.com/errand/errand/internal/task.Usage
  UsageInput:
    model: github.com/errand/errand/internal/task.Usage
  UsageGroup:
    model: github.com/errand/errand/internal/task.SpendGroup
  UsageRow:
    model: github.com/errand/errand/internal/task.SpendRow
  Step:
    model: github.com/errand/errand/internal/task.Step
  StepStatus:
    model: github.com/errand/errand/internal/task.StepStatus
  StepInput:
    model: github.com/errand/errand/internal/task.StepReport
  Intervention:
    model: github.com/errand/errand/internal/task.Intervention
  InterventionKind:
    model: github.com/errand/errand/internal/task.InterventionKind
  InterventionStatus:
    model: github.com/errand/errand/internal/task.InterventionStatus
  InterventionAction:
    model: github.com/errand/errand/internal/task.Choice
  InterventionActionInput:
    model: github.com/errand/errand/internal/task.Choice
  InterventionResponse:
    model: github.com/errand/errand/internal/task.Response
  ResolveInterventionInput:
    model: github.com/errand/errand/internal/task.Answer
  RequestInterventionInput:
    model: github.com/errand/errand/internal/task.Question
  Rule:
    model: github.com/errand/errand/internal/policy.Rule
  RuleEffect:
    model: github.com/errand/errand/internal/rule.Effect
  RuleKind:
    model: github.com/errand/errand/internal/rule.Kind
  RuleScope:
    model: github.com/errand/errand/internal/task.RuleScope
  AddRuleInput:
    model: github.com/errand/errand/internal/policy.NewRule
  AppliedRule:
    model: github.com/errand/errand/internal/policy.AppliedRule
  SuggestedRule:
    model: github.com/errand/errand/internal/policy.Suggestion
  PermissionSubjectInput:
    model: github.com/errand/errand/internal/rule.Subject
  SandboxLevel:
    model: github.com/errand/errand/internal/task.SandboxLevel
  ReportSandboxInput:
    model: github.com/errand/errand/internal/task.SandboxReport
  Deliverable:
    model: github.com/errand/errand/internal/task.File
  Attachment:
    model: github.com/errand/errand/internal/task.File
  AddDeliverableInput:
    model: github.com/errand/errand/internal/task.Delivery
  Message:
    model: github.com/errand/errand/internal/task.Message
  MessageKind:
    model: github.com/errand/errand/internal/task.MessageKind
  BotMessageInput:
    model: github.com/errand/errand/internal/task.BotMessage
  SendMessageInput:
    model: github.com/errand/errand/internal/task.PersonMessage
  Session:
    model: github.com/errand/errand/internal/task.Session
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
    model: github.com/errand/errand/internal/task.Source
  SessionFilter:
    model: github.com/errand/errand/internal/task.SessionFilter
  OpenSessionInput:
    model: github.com/errand/errand/internal/task.NewSession
  ReportSessionInput:
    model: github.com/errand/errand/internal/task.SessionReport
  SendPromptPayload:
    model: github.com/errand/errand/internal/task.SentPrompt
  HoldReason:
    model: github.com/errand/errand/internal/task.HoldReason
  Pretask:
    model: github.com/errand/errand/internal/task.Pretask
    fields: # a queue is read without it
      content: { resolver: true }
  PretaskStatus:
    model: github.com/errand/errand/internal/task.PretaskStatus
  AddPretaskInput:
    model: github.com/errand/errand/internal/task.NewPretask
  Subtask:
    model: github.com/errand/errand/internal/task.Subtask
    fields: # empty text is null
      importFingerprint: { resolver: true }
  SubtaskFilter:
    model: github.com/errand/errand/internal/task.SubtaskFilter
  Checkpoint:
    model: github.com/errand/errand/internal/task.Checkpoint
  ReportCheckpointInput:
    model: github.com/errand/errand/internal/task.CheckpointReport
  DiffInput:
    model: github.com/errand/errand/internal/task.DiffReport
  DiffSpan:
    model: github.com/errand/errand/internal/task.Span
  Diff:
    model: github.com/errand/errand/internal/checkpoint.Diff
  FileDiff:
    model: github.com/errand/errand/internal/checkpoint.FileDiff
  FileChange:
    model: github.com/errand/errand/internal/checkpoint.FileChange
  OmittedPath:
    model: github.com/errand/errand/internal/checkpoint.OmittedPath
  OmittedPathInput:
    model: github.com/errand/errand/internal/checkpoint.OmittedPath
  ScheduleType:
    model: github.com/errand/errand/internal/task.ScheduleType
  ScheduleInput:
    model: github.com/errand/errand/internal/schedule.Input
  Frequency:
    model: github.com/errand/errand/internal/schedule.Frequency
  OverlapPolicy:
    model: github.com/errand/errand/internal/schedule.OverlapPolicy
  MissedRunPolicy:
    model: github.com/errand/errand/internal/schedule.MissedRunPolicy
  ImportSessionInput:
    model: github.com/errand/errand/internal/task.Import
  ImportSubtaskInput:
    model: github.com/errand/errand/internal/task.ImportedSubtask
  ImportedCheckpointInput:
    model: github.com/errand/errand/internal/task.ImportedCheckpoint
  ImportMessagesInput:
    model: github.com/errand/errand/internal/task.ImportedMessages
  ImportedMessageInput:
    model: github.com/errand/errand/internal/task.ImportedMessage
  ImportDiffInput:
    model: github.com/errand/errand/internal/task.ImportedDiff
  FinishImportInput:
    model: github.com/errand/errand/internal/task.ImportEnd
  StartTerminalTurnInput:
    model: github.com/errand/errand/internal/task.TerminalTurn
  EndTerminalTurnPayload:
    model: github.com/errand/errand/internal/task.TurnEnd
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
