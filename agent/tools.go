package agent

import (
	"context"
	"encoding/json"

	"github.com/latchkey/latchkey/internal/toolcall"
)

// A Tool is a function to offer the model, in the terms that every model's API has.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage // a JSON Schema

	// Call takes the model's arguments, and returns a JSON object. The result and the error are
	// masked already, and both are meant for the model.
	Call func(ctx context.Context, args json.RawMessage) (string, error)
}

// Tools returns the tools that the run has something behind:
//
//   - read_latest_email, if it has an inbox;
//   - get_totp_code, if the store has a 2FA key that is bound to no origin. It gives no code of a key
//     that the run has enrolled.
func (r *Run) Tools() []Tool {
	s := r.state()
	var tools []Tool
	if t := s.mailTool; t != nil {
		description := t.Description()
		if !s.clearMail {
			description += " " + mailPlaceholders
		}
		tools = append(tools, Tool{t.Name(), description, t.InputSchema(), t.Call})
	}
	if t := s.totpTool; t != nil {
		tools = append(tools, Tool{t.Name(), t.Description(), t.InputSchema(), s.callTOTPTool})
	}
	if s.strict {
		for i, t := range tools {
			tools[i].InputSchema = toolcall.StrictSchema(t.InputSchema)
		}
	}
	return tools
}

func (r *run) callTOTPTool(ctx context.Context, args json.RawMessage) (string, error) {
	result, err := r.totpTool.Call(ctx, args)
	var told struct{ Code string }
	if json.Unmarshal([]byte(result), &told) == nil {
		r.noteTold(told.Code)
	}
	return result, err
}
