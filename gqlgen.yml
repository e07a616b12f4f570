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
    model: github.com/errand/errand/internal/server/engine.Bot
    fields: # a hold that has passed is null
      endpoint: { resolver: true }
      heldUntil: { resolver: true }
  BotKind:
    model: github.com/errand/errand/internal/server/engine.BotKind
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
    fields:
      digest: { omittable: true }
  Digest:
    model: github.com/errand/errand/internal/server/webhook/notify.Digest
  DigestInput:
    model: github.com/errand/errand/internal/server/webhook/notify.Digest
  Runner:
    model: github.com/errand/errand/internal/server/engine.Runner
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
    model: github.com/errand/errand/internal/server/engine.Folder
  SessionFolder:
    model: github.com/errand/errand/internal/server/engine.SessionFolder
  AnnounceRunnerInput:
    model: github.com/errand/errand/internal/server/account.Announcement
  Document:
    model: github.com/errand/errand/internal/server/document.Document
  DocumentVersion:
    model: github.com/errand/errand/internal/server/document.Version
  UpdateDocumentInput:
    model: github.com/errand/errand/internal/server/document.Edit
  Task:
    model: github.com/errand/errand/internal/server/engine.Task
    fields: # empty text is null, and the actions depend on the bot
      allowedActions: { resolver: true }
      condition: { resolver: true }
      model: { resolver: true }
      parameters: { resolver: true }
      description: { resolver: true }
      schedule: { resolver: true }
      tokenBudget: { resolver: true }
      maxCostUsd: { resolver: true }
      unansweredSeconds: { resolver: true }
      checks: { resolver: true }
      base: { resolver: true }
      land: { resolver: true }
      project: { resolver: true }
  Delivery:
    model: github.com/errand/errand/internal/server/engine.Delivery
    fields: # empty text is null
      externalId: { resolver: true }
      event: { resolver: true }
  DeliveryStatus:
    model: github.com/errand/errand/internal/server/engine.DeliveryStatus
  SetTriggerInput:
    model: github.com/errand/errand/internal/server/engine.TriggerInput
  SetTriggerPayload:
    model: github.com/errand/errand/internal/server/task.TriggerSetting
  TaskStatus:
    model: github.com/errand/errand/internal/server/engine.Status
  TaskOrder:
    model: github.com/errand/errand/internal/server/task/query.Order
  SessionOrder:
    model: github.com/errand/errand/internal/server/task/query.SessionOrder
  TaskGroup:
    model: github.com/errand/errand/internal/server/task/query.Group
  TaskAction:
    model: github.com/errand/errand/internal/server/engine.Action
  DiffRevisionInput:
    model: github.com/errand/errand/internal/server/diffstore.Revision
  HeartbeatPayload:
    model: github.com/errand/errand/internal/server/task.Heartbeat
  TaskCounts:
    model: github.com/errand/errand/internal/server/task/query.Counts
  TaskFilter:
    model: github.com/errand/errand/internal/server/task/query.Filter
  CreateTaskInput:
    model: github.com/errand/errand/internal/server/engine.NewTask
  Execution:
    model: github.com/errand/errand/internal/server/engine.Execution
    fields: # empty text is null
      summary: { resolver: true }
      landing: { resolver: true }
      model: { resolver: true }
      isChecksOnly: { fieldName: ChecksOnly }
  Trigger:
    model: github.com/errand/errand/internal/server/engine.Trigger
  WaitReason:
    model: github.com/errand/errand/internal/server/engine.WaitReason
  ExecutionError:
    model: github.com/errand/errand/internal/server/engine.Failure
  ExecutionErrorInput:
    model: github.com/errand/errand/internal/server/engine.Failure
  Outcome:
    model: github.com/errand/errand/internal/server/engine.Outcome
  FinishExecutionInput:
    model: github.com/errand/errand/internal/server/engine.Result
  ClaimExecutionInput:
    model: github.com/errand/errand/internal/server/engine.ClaimRequest
  ClaimPayload:
    model: github.com/errand/errand/internal/server/task.Claim
  Usage:
    model: github.com/errand/errand/internal/server/engine.Usage
  UsageInput:
    model: github.com/errand/errand/internal/server/engine.Usage
  UsageGroup:
    model: github.com/errand/errand/internal/server/task/query.SpendGroup
  UsageRow:
    model: github.com/errand/errand/internal/server/task/query.SpendRow
  Step:
    model: github.com/errand/errand/internal/server/engine.Step
  StepStatus:
    model: github.com/errand/errand/internal/server/engine.StepStatus
  StepInput:
    model: github.com/errand/errand/internal/server/engine.StepReport
  Intervention:
    model: github.com/errand/errand/internal/server/engine.Intervention
  InterventionKind:
    model: github.com/errand/errand/internal/server/engine.InterventionKind
  InterventionStatus:
    model: github.com/errand/errand/internal/server/engine.InterventionStatus
  InterventionAction:
    model: github.com/errand/errand/internal/server/engine.Choice
  InterventionActionInput:
    model: github.com/errand/errand/internal/server/engine.Choice
  InterventionResponse:
    model: github.com/errand/errand/internal/server/engine.Response
  ResolveInterventionInput:
    model: github.com/errand/errand/internal/server/engine.Answer
  RequestInterventionInput:
    model: github.com/errand/errand/internal/server/engine.Question
  Rule:
    model: github.com/errand/errand/internal/server/policy.Rule
  RuleEffect:
    model: github.com/errand/errand/internal/base/rule.Effect
  RuleKind:
    model: github.com/errand/errand/internal/base/rule.Kind
  RuleScope:
    model: github.com/errand/errand/internal/server/engine.RuleScope
  AddRuleInput:
    model: github.com/errand/errand/internal/server/policy.NewRule
  AppliedRule:
    model: github.com/errand/errand/internal/server/engine.AppliedRule
  SuggestedRule:
    model: github.com/errand/errand/internal/server/engine.Suggestion
  PermissionSubjectInput:
    model: github.com/errand/errand/internal/base/rule.Subject
  SandboxLevel:
    model: github.com/errand/errand/internal/server/engine.SandboxLevel
  ReportSandboxInput:
    model: github.com/errand/errand/internal/server/engine.SandboxReport
  Deliverable:
    model: github.com/errand/errand/internal/server/engine.File
  Attachment:
    model: github.com/errand/errand/internal/server/engine.File
  AddDeliverableInput:
    model: github.com/errand/errand/internal/server/task.Delivery
  Message:
    model: github.com/errand/errand/internal/server/engine.Message
  MessageKind:
    model: github.com/errand/errand/internal/server/engine.MessageKind
  BotMessageInput:
    model: github.com/errand/errand/internal/server/engine.BotMessage
  SendMessageInput:
    model: github.com/errand/errand/internal/server/task.PersonMessage
  Session:
    model: github.com/errand/errand/internal/server/engine.Session
    fields: # empty text is null
      externalId: { resolver: true }
      title: { resolver: true }
      project: { resolver: true }
      branch: { resolver: true }
      baseCommit: { resolver: true }
      base: { resolver: true }
      review: { resolver: true }
      holdReason: { resolver: true }
      importFingerprint: { resolver: true }
      model: { resolver: true }
      arguments: { resolver: true }
      isInTerminal: { fieldName: InTerminal }
  SessionSource:
    model: github.com/errand/errand/internal/server/engine.Source
  SessionFilter:
    model: github.com/errand/errand/internal/server/task/query.SessionFilter
  OpenSessionInput:
    model: github.com/errand/errand/internal/server/engine.NewSession
  ReportSessionInput:
    model: github.com/errand/errand/internal/server/engine.SessionReport
  SendPromptPayload:
    model: github.com/errand/errand/internal/server/engine.SentPrompt
  HoldReason:
    model: github.com/errand/errand/internal/server/engine.HoldReason
  Pretask:
    model: github.com/errand/errand/internal/server/engine.Pretask
    fields: # a queue is read without it
      content: { resolver: true }
      revision: { resolver: true }
      isFeedback: { fieldName: FromForge }
  PretaskStatus:
    model: github.com/errand/errand/internal/server/engine.PretaskStatus
  AddPretaskInput:
    model: github.com/errand/errand/internal/server/engine.NewPretask
  Subtask:
    model: github.com/errand/errand/internal/server/engine.Subtask
    fields: # empty text is null
      importFingerprint: { resolver: true }
  SubtaskFilter:
    model: github.com/errand/errand/internal/server/task/query.SubtaskFilter
  Checkpoint:
    model: github.com/errand/errand/internal/server/engine.Checkpoint
  ReportCheckpointInput:
    model: github.com/errand/errand/internal/server/task.CheckpointReport
  DiffInput:
    model: github.com/errand/errand/internal/server/task.DiffReport
  DiffSpan:
    model: github.com/errand/errand/internal/server/engine.Span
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
    model: github.com/errand/errand/internal/server/engine.ScheduleType
  ScheduleInput:
    model: github.com/errand/errand/internal/server/schedule.Input
  Frequency:
    model: github.com/errand/errand/internal/server/schedule.Frequency
  OverlapPolicy:
    model: github.com/errand/errand/internal/server/schedule.OverlapPolicy
  MissedRunPolicy:
    model: github.com/errand/errand/internal/server/schedule.MissedRunPolicy
  ImportSessionInput:
    model: github.com/errand/errand/internal/server/engine.Import
  ImportSubtaskInput:
    model: github.com/errand/errand/internal/server/engine.ImportedSubtask
  ImportedCheckpointInput:
    model: github.com/errand/errand/internal/server/engine.ImportedCheckpoint
  ImportMessagesInput:
    model: github.com/errand/errand/internal/server/engine.ImportedMessages
  ImportedMessageInput:
    model: github.com/errand/errand/internal/server/engine.ImportedMessage
  ImportDiffInput:
    model: github.com/errand/errand/internal/server/task.ImportedDiff
  FinishImportInput:
    model: github.com/errand/errand/internal/server/engine.ImportEnd
  StartTerminalTurnInput:
    model: github.com/errand/errand/internal/server/engine.TerminalTurn
  EndTerminalTurnPayload:
    model: github.com/errand/errand/internal/server/engine.TurnEnd
  Check:
    model: github.com/errand/errand/internal/server/engine.Check
  CheckStatus:
    model: github.com/errand/errand/internal/server/engine.CheckStatus
  CheckFailureAction:
    model: github.com/errand/errand/internal/server/engine.CheckFailureAction
  PromptResult:
    model: github.com/errand/errand/internal/server/engine.PromptResult
  CheckInput:
    model: github.com/errand/errand/internal/server/engine.CheckReport
  ReportChecksInput:
    model: github.com/errand/errand/internal/server/engine.ChecksReport
  DailyCap:
    model: github.com/errand/errand/internal/server/engine.CapStatus
  SetDailyCapInput:
    model: github.com/errand/errand/internal/server/engine.DailyCapInput
  StallKind:
    model: github.com/errand/errand/internal/server/engine.StallKind
  ReportStallInput:
    model: github.com/errand/errand/internal/server/engine.StallReport
  Report:
    model: github.com/errand/errand/internal/server/task/query.Report
  ReportTotals:
    model: github.com/errand/errand/internal/server/task/query.ReportTotals
  Attention:
    model: github.com/errand/errand/internal/server/task/query.Attention
  AttentionKind:
    model: github.com/errand/errand/internal/server/task/query.AttentionKind
  LandMode:
    model: github.com/errand/errand/internal/server/engine.LandMode
  LandingCause:
    model: github.com/errand/errand/internal/server/engine.LandingCause
  Landing:
    model: github.com/errand/errand/internal/server/engine.Landing
  LandSessionInput:
    model: github.com/errand/errand/internal/server/engine.LandRequest
  ReviewStatus:
    model: github.com/errand/errand/internal/server/engine.ReviewStatus
  BranchState:
    model: github.com/errand/errand/internal/server/engine.BranchState
  ReportBranchInput:
    model: github.com/errand/errand/internal/server/engine.BranchReport
  PullRequestState:
    model: github.com/errand/errand/internal/server/engine.PullRequestState
  PullRequest:
    model: github.com/errand/errand/internal/server/engine.PullRequest
  FeedbackKind:
    model: github.com/errand/errand/internal/server/engine.FeedbackKind
  FeedbackInput:
    model: github.com/errand/errand/internal/server/engine.Feedback
  FeedbackCommentInput:
    model: github.com/errand/errand/internal/server/engine.LineComment
  ReportPullRequestInput:
    model: github.com/errand/errand/internal/server/engine.PullRequestReport
  DiffSide:
    model: github.com/errand/errand/internal/server/engine.DiffSide
  Comment:
    model: github.com/errand/errand/internal/server/engine.Comment
  AddCommentInput:
    model: github.com/errand/errand/internal/server/engine.NewComment
  BlameRange:
    model: github.com/errand/errand/internal/server/task.BlameRange
  FileRequest:
    model: github.com/errand/errand/internal/server/task.FileRequest
  Parameter:
    model: github.com/errand/errand/internal/server/engine.Parameter
  ParameterInput:
    model: github.com/errand/errand/internal/server/engine.Parameter
  Argument:
    model: github.com/errand/errand/internal/server/engine.Argument
  ArgumentInput:
    model: github.com/errand/errand/internal/server/engine.Argument
  Condition:
    model: github.com/errand/errand/internal/server/engine.Condition
  SkippedRuns:
    model: github.com/errand/errand/internal/server/engine.SkippedRuns
  ReportConditionInput:
    model: github.com/errand/errand/internal/server/engine.ConditionReport
  ChildTask:
    model: github.com/errand/errand/internal/server/task/query.ChildTask
  CreateChildTaskInput:
    model: github.com/errand/errand/internal/server/engine.NewChild
  OpinionStatus:
    model: github.com/errand/errand/internal/server/engine.OpinionStatus
  SecondOpinion:
    model: github.com/errand/errand/internal/server/engine.SecondOpinion
  SubmitVerdictInput:
    model: github.com/errand/errand/internal/server/engine.NewVerdict
  LineCommentInput:
    model: github.com/errand/errand/internal/server/engine.LineComment
  AuditEntry:
    model: github.com/errand/errand/internal/server/audit.Entry
  AuditAction:
    model: github.com/errand/errand/internal/server/audit.Action
  SignInLinkTarget:
    model: github.com/errand/errand/internal/server/account.LinkTarget
  UpdateProfileInput:
    model: github.com/errand/errand/internal/server/account.ProfileChanges
  Invitation:
    model: github.com/errand/errand/internal/server/account.Token
  ConnectPhonePayload:
    model: github.com/errand/errand/internal/server/webhook/notify.Phone
  ExecutionFilter:
    model: github.com/errand/errand/internal/server/task/query.ExecutionFilter
  UpdateTaskInput:
    fields:
      condition: { omittable: true }
      maxChildren: { omittable: true }
      reviewerId: { omittable: true }
      model: { omittable: true }
      parameters: { omittable: true }
      variables: { omittable: true }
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
      checks: { omittable: true }
      fixAttempts: { omittable: true }
      onCheckFailure: { omittable: true }
      maxCostUsd: { omittable: true }
      unansweredSeconds: { omittable: true }
      base: { omittable: true }
      land: { omittable: true }
      squash: { omittable: true }
      maxRounds: { omittable: true }
      after: { omittable: true }
