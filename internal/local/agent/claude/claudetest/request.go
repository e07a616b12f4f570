package claudetest

import (
	"encoding/json"
	"strings"
)

// Request is what Claude Code sent to the model: a conversation so far.
type Request struct {
	// Marker names the script that answered. It is empty if the prompts hold none.
	Marker string
	Model  string
	// Prompts is the text that the model has been told, with Claude Code's own notes and without tools' results.
	Prompts string
	// Results is the text of each tool's result, which is also where denials and answers are.
	Results []string
	// Images is the media type of each image in the prompts.
	Images []string
	// Tools names the tools that the model is offered.
	Tools []string

	words string // Prompts, without Claude Code's notes
}

type requestBody struct {
	Model    string
	Stream   bool
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content content
	}
}

// content is a list of blocks, or a string that stands for one text block.
type content []struct {
	Type, Text string
	Content    content
	Source     struct {
		MediaType string `json:"media_type"`
	}
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"type":"text","text":` + string(data) + `}]`)
	}
	type plain content
	return json.Unmarshal(data, (*plain)(c))
}

func (b *requestBody) read() Request {
	r := Request{Model: b.Model}
	for _, tool := range b.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, message := range b.Messages {
		if message.Role == "assistant" {
			continue
		}
		for _, block := range message.Content {
			switch block.Type {
			case "text":
				r.Prompts += block.Text + "\n"
				if message.Role == "user" && !strings.HasPrefix(block.Text, "<system-reminder>") {
					r.words += strings.TrimSpace(block.Text)
				}
			case "image":
				r.Images = append(r.Images, block.Source.MediaType)
			case "tool_result":
				r.Results = append(r.Results, "")
				for _, part := range block.Content {
					r.Results[len(r.Results)-1] += part.Text
				}
			}
		}
	}
	return r
}
