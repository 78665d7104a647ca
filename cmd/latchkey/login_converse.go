package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/latchkey/latchkey/login"
)

// loginConverseCommand is "login get" for the npm package, whose steps run in the caller's own process.
// The two exchange lines of JSON:
//
//	{"step": "signIn"}                is answered by {"state": {…}}
//	{"step": "check", "state": {…}}   is answered by {"good": true}
//	{"step": "done", "state": {…}}    is the last
//
// A step that fails is answered by {"error": "…"}. Closing standard input ends the command, and lets
// another caller sign in.
type loginConverseCommand struct {
	Name string `arg:""`
}

type loginRequest struct {
	Step  string          `json:"step"`
	State json.RawMessage `json:"state,omitempty"`
}

type loginAnswer struct {
	State json.RawMessage
	Good  bool
	Error string
}

func (c *loginConverseCommand) Run(ctx context.Context, s *session) error {
	if _, err := s.secrets(); err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	answers := make(chan loginAnswer, 1)
	go func() {
		defer hangUp()
		for input := json.NewDecoder(os.Stdin); ; {
			var answer loginAnswer
			if input.Decode(&answer) != nil {
				return
			}
			answers <- answer
		}
	}()
	ask := func(request loginRequest) (loginAnswer, error) {
		if err := printJSON(request); err != nil {
			return loginAnswer{}, err
		}
		select {
		case answer := <-answers:
			if answer.Error != "" {
				return answer, errors.New(s.forPeople(answer.Error))
			}
			return answer, nil
		case <-ctx.Done():
			return loginAnswer{}, ctx.Err()
		}
	}

	state, err := getLogin(ctx, c.Name, login.Steps{
		SignIn: func(context.Context) (*login.State, error) {
			answer, err := ask(loginRequest{Step: "signIn"})
			if err != nil {
				return nil, err
			}
			return login.ParseState(answer.State)
		},
		Check: func(_ context.Context, state *login.State) (bool, error) {
			answer, err := ask(loginRequest{Step: "check", State: state.Reveal()})
			return answer.Good, err
		},
	})
	if err != nil {
		return err
	}
	return printJSON(loginRequest{Step: "done", State: state.Reveal()})
}
