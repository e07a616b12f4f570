package claude

import (
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

// process is one Claude Code process, with its descendants.
type process struct{ *proctree.Piped }

func (p *process) send(line object) { p.WriteLine(agent.Encode(line)) }

func (p *process) request(id string, request object) {
	p.send(object{"type": "control_request", "request_id": id, "request": request})
}

func (p *process) respond(id string, response object) {
	p.send(object{"type": "control_response", "response": object{
		"subtype": "success", "request_id": id, "response": response,
	}})
}

func (p *process) refuse(id, reason string) {
	p.send(object{"type": "control_response", "response": object{
		"subtype": "error", "request_id": id, "error": reason,
	}})
}
