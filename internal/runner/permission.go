package runner

import "github.com/errand/errand/internal/agent"

func (*host) MustAsk(agent.ToolUse) bool { return false }
