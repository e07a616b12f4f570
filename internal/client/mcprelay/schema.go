package mcprelay

import sdk "github.com/modelcontextprotocol/go-sdk/mcp"

// input is a tool's input schema, to edit in place.
type input struct{ schema, properties map[string]any }

func inputOf(tool *sdk.Tool) input {
	schema, _ := tool.InputSchema.(map[string]any)
	if schema == nil {
		schema = map[string]any{}
	}
	properties, _ := schema["properties"].(map[string]any)
	if properties == nil {
		properties = map[string]any{}
	}
	tool.InputSchema, schema["type"], schema["properties"] = schema, "object", properties
	return input{schema, properties}
}

func (in input) has(name string) bool { return in.properties[name] != nil }

func (in input) drop(names ...string) {
	for _, name := range names {
		delete(in.properties, name)
	}
}

func (in input) addText(name, description string) {
	in.properties[name] = map[string]any{"type": "string", "description": description}
}

func (in input) require(names ...string) {
	if in.schema["required"] = names; len(names) == 0 {
		delete(in.schema, "required")
	}
}
